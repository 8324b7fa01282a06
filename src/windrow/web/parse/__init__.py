"""Reading pages: HTML, selectors, pagers and block pages."""
