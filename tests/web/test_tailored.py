from support.sites import Reply

PAGE = "<div><form><p>龙<b> 井 </b></p></form><p><A href='/x?a=1&amp;b'>茶</A></p></div>"


def test_a_page_is_read_as_its_source_has_it(flows, serve):
    site = serve({"/": PAGE})
    (row,) = flows.rows(f"""
        - fetch: {site.url}/
        - extract:
            fields: {{name: "//div/p[1]", link: //a/@href, outer: "//a::outer_html", inner: "p:has(a)::html"}}
            spaced: true
            as_written: true
            unnest: form
            keep: []
    """)
    link = "<A href='/x?a=1&amp;b'>茶</A>"
    assert row == {"name": "龙 井", "link": "/x?a=1&b", "outer": link, "inner": link}


def test_a_row_cut_out_of_a_table_keeps_its_cells(flows):
    rows = flows.rows("""
        - rows: ["<tr><td>1</td><td>2</td></tr>"]
        - extract: {column: value, fields: {cell: "td + td::outer_html"}, keep: []}
    """)
    assert rows == [{"cell": "<td>2</td>"}]


def test_redirects_can_be_read_instead_of_followed(flows, serve):
    site = serve({"/old": Reply("", 302, {"location": "/new"}), "/new": "here"})
    rows = flows.rows(f"""
        - response_headers: {{url: "{site.url}/old", redirects: false}}
        - json: {{column: headers, path: Location}}
    """)
    assert rows[0]["headers"] == "/new"
    (failure,) = flows.run(f'- fetch: {{url: "{site.url}/old", redirects: false}}').failures()
    assert "302" in failure.cause
    assert site.paths == ["/old", "/old"]


def test_only_a_typed_slash_makes_a_subfolder(flows, serve):
    site = serve({"*": Reply(b"x", headers={"content-type": "image/png"})})
    rows = flows.rows(f"""
        - rows: [{{album: a/b}}, {{album: ..}}]
        - download: {{url: "{site.url}/1.png", folder: out, name: "{{album}}/1.png"}}
    """)
    assert [row["file"] for row in rows] == ["out/a_b/1.png", "out/file/1.png"]
    assert all((flows.folder / row["file"]).read_bytes() == b"x" for row in rows)
