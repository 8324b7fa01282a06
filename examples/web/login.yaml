# Logs in, and again when the session expires. First store the password, "windrow": windrow secret PASSWORD
# 自动登录，会话过期后重新登录。请先保存密码 windrow：windrow secret PASSWORD
windrow: 1
name: login
params: {site: "http://127.0.0.1:8000"}
http:
  login:
    url: "${site}/login"
    form: {user: demo, password: "${secret.PASSWORD}"}
    expect: p.welcome
steps:
  - urls: ["${site}/members/orders/1"]
  - fetch: {next: a.next}
  - extract:
      each: tr.order
      fields: {order: "./td[1]", name: "./td[2]", price: "./td[3]"}
      keep: []
  - write_file: login.csv
