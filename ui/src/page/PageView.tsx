import { FileX } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas } from "../api/client";
import { Empty, Loading } from "../kit/States";
import { t } from "../shell/language";
import { Frame } from "./Frame";
import { JsonTree, type Path, type Picking } from "./JsonTree";
import { usePage, useSpot } from "./queries";

/** A kept page, to look at. With an origin, the element that a value came from is marked. */
export function PageView({
  flow,
  page,
  origin,
}: {
  flow: string;
  page: string;
  origin?: Schemas["Origin-Input"];
}) {
  const content = usePage(flow, page);
  const { record, elements = [], keys } = useSpot(flow, origin).data ?? {};
  return (
    <section className="page">
      <header>
        {origin && <b>{t("Origin", "来源")}</b>}
        <Address content={content.data} />
      </header>
      <Content content={content} marked={keys}>
        {(html) => (
          <Frame
            key={page}
            html={html}
            marks={{ record: [record], focus: elements }}
            scrollTo={elements[0] ?? record}
          />
        )}
      </Content>
    </section>
  );
}

export function Address({ content }: { content?: Schemas["PageContent"] }) {
  return (
    <small className="grow clip url" title={content?.url}>
      {content && content.status >= 300 && <b className="failed">{content.status} </b>}
      {content?.url}
    </small>
  );
}

export function Content(props: {
  content: ReturnType<typeof usePage>;
  picking?: Picking;
  marked?: Path | null;
  children: (html: string) => ReactNode;
}) {
  const { data, error } = props.content;
  if (error) return <Empty icon={FileX} title={error.message} />;
  if (!data) return <Loading />;
  return data.html ? (
    props.children(data.html)
  ) : (
    <JsonTree text={data.json_text ?? "null"} picking={props.picking} marked={props.marked} />
  );
}
