"""Writers that convert laid-out math to Unicode text, LaTeX, MathML and Typst."""
