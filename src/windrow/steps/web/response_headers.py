from windrow.language import Text
from windrow.steps.base import About, Example
from windrow.steps.options import Columns, Name, OneOrMore, option
from windrow.steps.runtime import Context, Site
from windrow.steps.web._sending import Sending
from windrow.web.messages import FetchSpec


class ResponseHeaders(Sending):
    about = About(
        label=Text("Response headers", "获取响应头"),
        help=Text(
            "Requests each row's address and keeps the response's headers as JSON, for json or flatten. "
            "With redirects: false, Location tells where a link leads.",
            "请求每行的网址，把响应头存为 JSON，供 json 或 flatten 读取。"
            "设置 redirects: false 后，Location 就是链接跳转到的地址。",
        ),
        main="url",
        example=Example(
            'response_headers: {url: "${site}/logo/{n}.svg", names: Content-Type}',
            before=[{"n": "1"}],
            after=[{"n": "1", "headers": '{"Content-Type":"image/svg+xml"}'}],
        ),
        for_imports=True,
    )

    request_tag = "HeaderReader"

    names: OneOrMore[Name] | None = option(
        "The headers to keep. By default, all.", "响应头", "要保留的响应头。默认全部保留。", default=None
    )
    into: Name = option("The column for the headers.", "输出列", "响应头写入的列。", default="headers")
    whole: bool = option(
        "Keep status, milliseconds, headers and body. No status then fails its row.",
        "完整响应",
        "保留 status、milliseconds、headers 和 body。此时任何状态码都不算失败。",
        default=False,
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return inputs[0].plus(self.into)

    def text_column(self) -> str | None:
        return self.into

    def spec(self, context: Context) -> FetchSpec:
        spec = super().spec(context)
        spec.visitor = ("windrow.web.visitors.headers:HeaderReader", [self.names, self.whole])
        return spec
