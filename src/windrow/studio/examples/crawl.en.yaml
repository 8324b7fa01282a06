# Crawls the bundled practice site, which answers as long as the studio runs.
windrow: 1
params: {site: "SITE"}
http: {per_host: 8, delay: 0}
steps:
  - urls: ["${site}/list/1.html"]
  - fetch: {next: auto}
  - extract:
      each: div.item
      fields: {company: a.name, city: span.city, link: "a.name::attr(href)"}
      keep: []
  - fetch: "{link}"
  - extract: {phone: p.tel, industry: p.industry, capital: p.capital}
  - strip_label: [phone, capital]
  - split: {column: industry, by: "-", into: [sector, branch]}
  - drop: [page_url, industry]
  - write_file: directory.xlsx
