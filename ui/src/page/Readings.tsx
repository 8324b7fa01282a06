import { useEditor } from "../editor/context";
import { readDetails, readingOf } from "../editor/crawling";
import { Tabs } from "../kit/Tabs";
import { complain } from "../kit/toast";
import { t } from "../shell/language";

/** The ways to read the detail pages that step `at` fetches. */
export function Readings({ at }: { at: number }) {
  const editor = useEditor();
  const current = readingOf(editor.doc.steps[at + 1]);
  return (
    <div className="readings row">
      <small>{t("Read as", "读取方式")}</small>
      <Tabs
        value={current}
        onChange={(reading) => reading !== current && readDetails(editor, at, reading).catch(complain)}
        tabs={[
          ["labels", t("Labelled values", "按标签")],
          ["article", t("Article", "文章")],
          ["table", t("Table", "表格")],
          ["pointing", t("By pointing", "手动点选")],
        ]}
      />
    </div>
  );
}
