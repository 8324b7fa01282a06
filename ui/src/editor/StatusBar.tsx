import { Check, ChevronDown, LoaderCircle, PanelLeft, RefreshCw } from "lucide-react";
import { Button } from "../kit/Button";
import { Heading, Item, Menu, Rule } from "../kit/Menu";
import { Tabs } from "../kit/Tabs";
import { count, rowCount, t } from "../shell/language";
import { useEditor } from "./context";
import { SiteCount } from "./SiteCount";
import { outputName } from "./steps";

export function StatusBar({
  page,
}: {
  page: { hidden: boolean; setHidden: (hidden: boolean) => void } | null;
}) {
  const { preview } = useEditor();
  const { sample, setSample } = preview;
  const table = preview.data?.table;
  const choices = (key: "rows" | "requests", sizes: number[]) =>
    sizes.map((size) => (
      <Item key={size} action={() => setSample({ ...sample, [key]: size })}>
        {count(size)} {sample[key] === size && <Check size={13} />}
      </Item>
    ));
  return (
    <footer className="statusbar" aria-busy={preview.busy || preview.counting}>
      {table && (
        <span role="status">
          {t(`After step ${table.step + 1}: `, `第 ${table.step + 1} 步之后：`)}
          <b>{rowCount(table.height)}</b> ·{" "}
          {t(`${table.columns.length} columns`, `${table.columns.length} 列`)}
        </span>
      )}
      <SiteCount />
      <small className="grow clip">
        {table?.partial && t("A sample. A run gets all rows.", "这只是样本，运行时会处理全部数据")}
      </small>
      {!!table?.outputs.length && (
        <Tabs
          value={preview.output}
          onChange={preview.setOutput}
          tabs={[
            ["", t("main", "主输出")],
            ...table.outputs.map((name): [string, string] => [name, outputName(name)]),
          ]}
        />
      )}
      {(preview.busy || preview.counting) && (
        <span className="row late">
          <LoaderCircle size={14} className="spin" />
          <Button look="quiet" onClick={preview.cancel}>
            {t("Cancel preview", "取消预览")}
          </Button>
        </span>
      )}
      {page && (
        <Button look="quiet" icon={PanelLeft} onClick={() => page.setHidden(!page.hidden)}>
          {page.hidden ? t("Show page", "显示网页") : t("Hide page", "隐藏网页")}
        </Button>
      )}
      <Menu
        trigger={
          <Button look="quiet">
            {t("Sample", "采样量")} <ChevronDown size={13} />
          </Button>
        }
      >
        <Heading>{t("Rows at each step", "每一步的行数")}</Heading>
        {choices("rows", [100, 1000, 10_000])}
        <Heading>{t("Pages for each fetch", "每个抓取步骤的页数")}</Heading>
        {choices("requests", [3, 10, 50])}
        <Rule />
        <Item action={() => preview.refresh({ refetch: true })}>
          {t("Clear the cache and fetch again", "清除缓存，重新抓取")}
        </Item>
      </Menu>
      <Button
        look="quiet"
        icon={RefreshCw}
        disabled={preview.busy}
        onClick={() => preview.refresh({ recompute: true })}
      >
        {t("Refresh", "刷新")}
      </Button>
    </footer>
  );
}
