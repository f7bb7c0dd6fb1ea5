"use strict";

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const isNumeric = heading.classList.contains("number");
  // The first click puts the largest number, or the first name, on top.
  const before = heading.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : !isNumeric;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const direction = ascending ? 1 : -1;
  const rows = [...body.rows].sort((firstRow, secondRow) => {
    const [first, second] = [firstRow, secondRow].map((row) => row.cells[heading.cellIndex]);
    if (!isNumeric) {
      return direction * first.textContent.localeCompare(second.textContent, "en", { numeric: true });
    }
    const emptyLast = ("number" in second.dataset) - ("number" in first.dataset);
    return emptyLast || direction * (first.dataset.number - second.dataset.number);
  });
  for (const row of rows) body.append(row);
}

function makeChoosable(graph) {
  const nodes = [...graph.querySelectorAll("g[role=button]")];
  const panels = [...graph.querySelectorAll(".uses > .table")];
  const arrows = [...graph.querySelectorAll("polyline")];

  function choose(chosen) {
    nodes.forEach((node, index) => node.setAttribute("aria-pressed", index === chosen));
    panels.forEach((panel, index) => (panel.hidden = index !== chosen));
    arrows.forEach((arrow) => arrow.classList.toggle("chosen", Number(arrow.dataset.target) === chosen));
  }

  nodes.forEach((node, index) => {
    node.addEventListener("click", () => choose(index));
    node.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose(index);
    });
  });
  choose(arrows.length ? Number(arrows[0].dataset.target) : 0);
}

function makeSearchable(input) {
  const rows = [...input.closest(".table").querySelectorAll("tbody tr")];
  input.addEventListener("input", () => {
    const wanted = input.value.toLowerCase();
    for (const row of rows) {
      row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
    }
    input.nextElementSibling.value = rows.filter((row) => !row.hidden).length;
  });
}

function sayIfCut(box) {
  const cue = Object.assign(document.createElement("span"), { className: "cue", hidden: true });
  cue.textContent = "Scroll sideways for the rest →";
  box.before(cue);
  const observer = new ResizeObserver(() => (cue.hidden = box.scrollWidth <= box.clientWidth + 1));
  for (const watched of [box, box.firstElementChild]) observer.observe(watched);
}

addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll("details:not([open])")];
  for (const fold of closed) fold.open = true;
  addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)), { once: true });
});

for (const image of document.images) {
  image.addEventListener("click", () => image.classList.toggle("enlarged"));
}
document.querySelectorAll(".search input").forEach(makeSearchable);
document.querySelectorAll(".scrolls").forEach(sayIfCut);
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
document.querySelectorAll(".graph").forEach(makeChoosable);
