# Every course in the catalogue, with its picture downloaded, as JSON.
# 抓取全部课程，下载封面图片，输出 JSON。
windrow: 1
name: courses
params: {site: "http://127.0.0.1:8000"}
steps:
  - urls: ["${site}/courses/"]
  - fetch: {next: a.next}
  - extract:
      each: div.course
      fields:
        name: h3.name
        image: img::attr(src)
        students: span.students
        intro: p.intro
        url: a::attr(href)
      keep: []
  - replace: {column: students, find: 人学习, with: ""}
  - convert: {column: students, to: integer}
  - download: {url: "{image}", folder: images, into: file}
  - write_file: courses.json
