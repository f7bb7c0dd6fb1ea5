"""The one-page report: tables and figures in, one self-contained HTML page out."""
