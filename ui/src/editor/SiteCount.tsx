import { skipToken, useQuery } from "@tanstack/react-query";
import { api, got, query } from "../api/client";
import { count, t } from "../shell/language";
import { useEditor } from "./context";

/** What the site itself says that its list holds. A run is held to that. */
export function SiteCount() {
  const { doc, preview } = useEditor();
  const crawl = preview.data?.table?.crawl;
  const each = String(doc.steps[crawl?.records ?? -1]?.options.each ?? "");
  const total = String(doc.steps[crawl?.fetch ?? -1]?.options.total ?? "auto");
  const asked = { flow: doc.path, page: crawl?.pages ?? [], each, total };
  const { data } = useQuery({
    queryKey: ["site count", asked],
    queryFn:
      each && asked.page.length && !preview.busy
        ? () => got(api.GET("/api/page/count", query(asked)))
        : skipToken,
    staleTime: Infinity,
  });
  if (!data) return null;
  const [number, about] = [
    count(data.records ?? data.pages ?? 0),
    data.rough ? t("about ", "约 ") : t("", " "),
  ];
  const figure = about + number + (data.records ? t(" records", " 条") : t(" page(s)", " 页"));
  return (
    <span className="site-count">
      {data.lists > 1
        ? t(
            `The site lists ${figure} in ${data.lists} sampled lists`,
            `样本中的 ${data.lists} 个列表，网站列出${figure}`,
          )
        : t(`The site lists ${figure}`, `网站列出${figure}`)}
    </span>
  );
}
