import email
import io
import json
import re

import openpyxl
import pytest
from support.crashes import run_with_crashes
from support.jobs import stored
from support.sites import Reply

import windrow
from windrow.messaging import sending
from windrow.steps.sinks.send_digest import MOST_MESSAGES

pytestmark = pytest.mark.filterwarnings(
    "ignore:Requiring AUTH", "ignore:Session.login_data", "ignore:.imghdr"
)
BOTS = {
    "dingtalk": "/robot/send?access_token=abcdefgh12345678",
    "wecom": "/cgi-bin/webhook/send?key=abcdefgh12345678",
    "feishu": "/open-apis/bot/v2/hook/abcdefgh12345678",
}


class Chat:
    """Takes `accepts` more messages, and refuses the rest as a bot does."""

    def __init__(self, serve):
        self.accepts, self.taken = 1000, []
        self.url = serve({"*": self.answer}).url
        self.bot = self.url + BOTS["dingtalk"]

    def answer(self, request):
        if not self.accepts:
            return Reply('{"errcode": 310000, "errmsg": "keywords not in content"}')
        self.accepts -= 1
        self.taken.append(request)
        return Reply('{"errcode": 0, "media_id": "m1"}')

    @property
    def texts(self):
        bodies = (json.loads(each.body) for each in self.taken)
        return [each["content"]["text"] if "content" in each else each["text"]["content"] for each in bodies]

    @property
    def numbers(self):
        return [int(each) for text in self.texts for each in re.findall(r"^n: (\d+)$", text, re.MULTILINE)]


@pytest.fixture
def chat(serve, monkeypatch):
    monkeypatch.setattr(sending, "_RETRY_SECONDS", 0)
    return Chat(serve)


def rows(numbers, **cells):
    return f"- rows: {json.dumps([{'n': n, **cells} for n in numbers], ensure_ascii=False)}\n"


def digest(to, **options):
    return f"- send_digest: {json.dumps({'to': to, **options}, ensure_ascii=False)}\n"


def mail_to(box, recipients="ops@co.cn"):
    return f"mailto://{box.place}?from=me@co.cn&to={recipients}"


def sheet_of(data):
    return list(openpyxl.load_workbook(io.BytesIO(data)).active.iter_rows())


def test_a_mail_has_a_table_in_which_cells_stay_text(flows, smtp):
    box = smtp(None)
    cells = {"<i>标题": "<img src=x onerror=1> & 食堂", "link": "https://a.cn/?a=1&b=2", "left out": "x"}
    options = {"title": "公告\r\nBcc: x@y.cn", "columns": ["<i>标题", "link"]}
    result = flows.run(rows([1], **cells) + digest(mail_to(box), **options))
    ((envelope, mail),) = box.mails
    body = mail.get_body(["html"]).get_content()
    assert (mail["subject"], envelope.rcpt_tos) == ("公告 Bcc: x@y.cn (1 row)", ["ops@co.cn"])
    assert "&lt;i&gt;标题</th>" in body
    assert "&lt;img src=x onerror=1&gt; &amp; 食堂" in body
    assert ('<a href="https://a.cn/?a=1&amp;b=2">' in body, "left out" in body) == (True, False)
    assert list(map(str, result.deliveries)) == ["Sent 1 row to ops@co.cn"]


@pytest.mark.parametrize(("count", "attach"), [(2, True), (201, False)])
def test_a_workbook_is_attached_on_request_or_for_a_long_table(flows, smtp, count, attach):
    box = smtp(None)
    flows.rows(rows(range(count), text="=1+1") + digest(mail_to(box), attach=attach, title="今日/公告"))
    ((_, mail),) = box.mails
    (file,) = mail.iter_attachments()
    sheet = sheet_of(file.get_content())
    assert (file.get_filename(), len(sheet)) == ("今日公告.xlsx", count + 1)
    assert [(cell.value, cell.data_type) for cell in sheet[2]] == [(1, "n"), ("=1+1", "s")]


def test_a_recipient_that_does_not_exist_makes_no_other_get_rows_twice(flows, smtp):
    box = smtp(None)
    result = flows.run(rows([1]) + digest(mail_to(box, "ops%40co.cn,nobody%40co.cn")))
    assert ("用户不存在" in result.warnings[0], len(box.mails)) == (True, 1)
    flows.run(rows([2]) + digest(mail_to(box, "ops@co.cn,nobody@co.cn")))
    assert box.mails[1][1]["subject"] == "flow (1 row)"


@pytest.mark.parametrize(("bot", "most_bytes"), [("dingtalk", 20_000), ("feishu", 20_000), ("wecom", 2048)])
def test_rows_are_shared_among_messages_that_fit_the_chat(flows, chat, bot, most_bytes):
    flows.rows(rows(range(60), 正文='食堂"改造' * 25) + digest(chat.url + BOTS[bot]))
    sizes = (
        [len(text.encode()) for text in chat.texts] if bot == "wecom" else [len(r.body) for r in chat.taken]
    )
    assert (chat.numbers, len(sizes) > 1) == (list(range(60)), True)
    assert most_bytes * 0.8 < max(sizes) <= most_bytes
    assert "shortened" not in "".join(chat.texts)


def test_a_cell_calls_nobody_and_forges_no_line(flows, chat):
    flows.rows(rows([1], text='<at user_id="all">x</at> <@ann> @all 涨幅<5%\nn: 7') + digest(chat.bot))
    assert chat.texts == ['flow (1 row)\n\nn: 1\ntext: ‹at user_id="all">x‹/at> ‹@ann> ＠all 涨幅<5% n: 7']


def test_what_a_run_has_no_messages_left_for_goes_with_the_next(flows, chat):
    to, long = chat.url + BOTS["wecom"], dict.fromkeys("ab", "长" * 200)
    result = flows.run(rows(range(MOST_MESSAGES + 2), **long) + digest(to))
    assert (result.status, "2 rows for" in result.problems[0]) == ("incomplete", True)
    flows.rows(rows([99], **long) + digest(to))
    assert chat.numbers == [*range(MOST_MESSAGES + 2), 99]


def test_wecom_gets_a_workbook(flows, chat):
    flows.rows(rows([1]) + digest(chat.url + BOTS["wecom"], attach=True))
    upload, message = chat.taken
    form = email.message_from_bytes(
        f"Content-Type: {upload.headers['content-type']}\n\n".encode() + upload.body
    )
    assert upload.target == "/cgi-bin/webhook/upload_media?key=abcdefgh12345678&type=file"
    assert sheet_of(form.get_payload(0).get_payload(decode=True))[1][0].value == 1
    assert json.loads(message.body) == {"msgtype": "file", "file": {"media_id": "m1"}}


def test_a_webhook_gets_the_rows_as_json(flows, chat):
    flows.rows(rows([1], price=2.5, code="007") + digest(f"{chat.url}/hook"))
    assert json.loads(chat.taken[0].body)["rows"] == [{"n": 1, "price": 2.5, "code": "007"}]


def test_rows_whose_message_failed_go_once_with_the_next(flows, chat):
    def run(count):
        return flows.run(rows(range(count)) + "- only_new: n\n" + digest(chat.bot))

    chat.accepts = 0
    result = run(2)
    assert (result.status, "keywords not in content" in result.problems[0]) == ("incomplete", True)
    assert "abcdefgh" not in str(result.to_json())
    chat.accepts = 9
    assert [run(3).status, run(3).status] == ["complete"] * 2
    assert (chat.numbers, len(chat.taken)) == ([0, 1, 2], 1)


def test_a_retry_sends_what_failed_even_to_a_mended_address(flows, chat):
    flows.run(rows([1]) + digest(f"{chat.url}/robots.txt"))
    assert windrow.retry(flows.write(rows([1]) + digest(chat.bot))).status == "complete"
    assert chat.numbers == [1]


def test_rows_that_wait_follow_a_renamed_flow_and_keep_their_title(flows, chat):
    chat.accepts = 0
    flows.run(rows([1]) + digest(chat.bot, title="Monday"))
    chat.accepts = 9
    windrow.run(flows.write(rows([2]) + digest(chat.bot), "other.yaml"))
    (flows.folder / "flow.yaml").unlink()
    windrow.run(flows.write(rows([3]) + digest(chat.bot, title="Tuesday"), "renamed.yaml"))
    assert (chat.numbers, chat.texts[1].split("\n")[0]) == ([2, 1, 3], "Tuesday · earlier: Monday (1 row)")


def test_rows_never_go_to_a_recipient_that_another_parameter_chose(flows, chat):
    flow = flows.write("- rows: [{n: '${n}'}]\n" + digest("${to}"), top="params: {n: , to: }")
    chat.accepts = 0
    windrow.run(flow, {"n": 1, "to": chat.bot})
    chat.accepts = 9
    windrow.run(flow, {"n": 2, "to": chat.url + BOTS["wecom"]})
    assert chat.numbers == [2]


def test_nothing_is_sent_while_another_sink_waits(flows, chat):
    steps = (
        "- convert: {column: n, to: integer}\n"
        + digest(chat.bot)
        + "- write_table: {table: t, mode: replace}"
    )
    flows.rows(rows([1]) + steps)
    assert flows.run(rows([2, "bad"]) + steps).status == "incomplete"
    assert chat.numbers == [1]
    windrow.accept(flows.folder / "flow.yaml", yes=True)
    assert (chat.numbers, stored(flows.folder, "select n from t")) == ([1, 2], [(2,)])


def test_the_prices_that_fell_are_sent_even_if_another_sink_waits(flows, chat):
    def day(*prices):
        return flows.run(f"""
        - rows: {json.dumps([{"n": n, "price": price} for n, price in enumerate(prices)])}
        - convert: {{column: price, to: integer}}
        - write_table: {{id: prices, table: prices, mode: upsert, key: n}}
        - write_file: all.csv
        - filter: {{from: prices.changes, where: price < price_old}}
        - send_digest: {{to: "{chat.bot}", columns: [n, price_old, price]}}
        """)

    assert [day("5", "5").status, day("4", "6").status, day("4", "6").status] == ["complete"] * 3
    assert day("4", "3", "bad").status == "incomplete"
    assert chat.texts == [
        f"flow (1 row)\n\nn: {n}\nprice_old: {old}\nprice: {new}" for n, old, new in ((0, 5, 4), (1, 6, 3))
    ]


def test_a_failed_run_a_plan_a_preview_and_no_rows_send_nothing(flows, chat):
    with pytest.raises(windrow.RunError):
        flows.run(rows([1]) + digest(chat.bot) + "- convert: {column: n, to: date, on_error: stop}")
    flow = flows.write(rows([1]) + digest(chat.bot))
    windrow.run(flow, plan=True)
    windrow.preview(flow)
    flows.rows(rows([1]) + "- filter: n > 1\n" + digest(chat.bot))
    assert chat.taken == []


@pytest.mark.parametrize("seed", range(3))
def test_a_run_that_is_resumed_sends_each_row_once(flows, chat, seed):
    run_with_crashes(flows.write(rows(range(30)) + "- write_table: t\n" + digest(chat.bot)), seed, 6)
    assert chat.numbers == list(range(30))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"to": "ops@co.cn"}, "no address"),
        ({"attach": True}, "takes no files"),
        ({"columns": "m"}, 'column "m"'),
    ],
)
def test_a_bad_digest_is_found_before_the_run(flows, chat, options, said):
    (problem,) = flows.problems(rows([1]) + digest(**{"to": chat.bot} | options))
    assert said in problem
