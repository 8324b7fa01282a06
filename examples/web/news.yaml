# The articles that a sitemap lists. For the feed instead: -p start=feed.xml
# 抓取站点地图列出的文章。改用订阅源：-p start=feed.xml
windrow: 1
name: news
params: {site: "http://127.0.0.1:8000", start: sitemap.xml}
steps:
  - urls: ["${site}/${start}"]
  - crawl: {detail: '/news/\d+\.html', follow: '\.xml$'}
  - article: {keep: [page_url]}
  - sort: date
  - write_file: news.csv
