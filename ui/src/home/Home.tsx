import { useMutation } from "@tanstack/react-query";
import {
  ArrowRight,
  FilePlus,
  FileUp,
  FolderUp,
  Globe,
  type LucideIcon,
  Sparkles,
  Table2,
} from "lucide-react";
import { type ComponentProps, useEffect, useState } from "react";
import { api, type Chosen, catalogQuery, got, queries } from "../api/client";
import { Button } from "../kit/Button";
import { chooseFiles, droppedFiles } from "../kit/files";
import { Item, Menu } from "../kit/Menu";
import { Notice } from "../kit/States";
import { t } from "../shell/language";
import { FlowList } from "./FlowList";
import { ImportDialog, type Questions } from "./ImportDialog";
import { isCurl, start, startFromFiles, startFromUrl } from "./start";
import { TablePicker } from "./TablePicker";

export function Home() {
  const [url, setUrl] = useState("");
  const [picking, setPicking] = useState(false);
  const [dropping, setDropping] = useState(false);
  const starting = useMutation({
    mutationFn: (task: () => Promise<unknown>) => task(),
    networkMode: "always",
  });
  const asked = starting.data as Questions | undefined;
  const open = (chosen: Chosen[]) => starting.mutate(() => startFromFiles(chosen));
  useEffect(() => {
    document.title = "Windrow";
    queries.prefetchQuery(catalogQuery);
  }, []);
  return (
    <main
      className={`screen home ${dropping ? "dropping" : ""}`}
      onDragOver={(event) => {
        event.preventDefault();
        setDropping(event.dataTransfer.types.includes("Files"));
      }}
      onDragLeave={() => setDropping(false)}
      onDrop={(event) => {
        event.preventDefault();
        setDropping(false);
        const dropped = droppedFiles(event.dataTransfer);
        starting.mutate(async () => startFromFiles(await dropped));
      }}
    >
      <div className="column">
        <h1>{t("Turn any page or file into a clean table", "把网页和文件，变成干净的表格")}</h1>
        <p className="lead">
          {t(
            "Paste an address, and Windrow finds the data. No code needed.",
            "粘贴网址，自动找出其中的数据。无需编程。",
          )}
        </p>
        <form
          className="address"
          onSubmit={(event) => {
            event.preventDefault();
            starting.mutate(() => startFromUrl(url));
          }}
        >
          <Globe size={19} />
          <input
            // biome-ignore lint/a11y/noAutofocus: it is what the screen is for
            autoFocus
            required
            aria-label={t("Web address", "网址")}
            placeholder={t(
              "Paste the address of a list page, a curl command or a path",
              "粘贴列表页的网址，也可以粘贴 curl 命令或文件路径",
            )}
            value={url}
            onChange={(event) => setUrl(event.target.value)}
            onPaste={({ clipboardData }) => {
              // The field would drop a command's line breaks.
              const text = clipboardData.getData("text/plain");
              if (isCurl(text)) starting.mutate(() => startFromUrl(text));
            }}
          />
          <Button look="primary" type="submit" icon={ArrowRight} busy={starting.isPending}>
            {t("Get the table", "提取表格")}
          </Button>
        </form>
        {starting.error && <Notice tone="bad">{starting.error.message}</Notice>}
        <p className="muted">
          {t("No address at hand? ", "手头没有网址？")}
          <button
            type="button"
            className="link"
            onClick={() => starting.mutate(async () => startFromUrl(await got(api.POST("/api/practice"))))}
          >
            {t("Try the practice site", "试试练习网站")}
          </button>
        </p>
        <div className="starts">
          <Card icon={FileUp} title={t("Open a file", "打开文件")} onClick={() => chooseFiles().then(open)}>
            {t("Excel, CSV, Hawk or Kettle", "Excel、CSV，或 Hawk、Kettle 工程")}
          </Card>
          <Card
            icon={FolderUp}
            title={t("Open a folder", "打开文件夹")}
            onClick={() => chooseFiles(true).then(open)}
          >
            {t("Many files as one table", "多个文件合成一张表；也可直接拖入")}
          </Card>
          <Card icon={Table2} title={t("Pick a table", "选择数据表")} onClick={() => setPicking(true)}>
            {t("MySQL, PostgreSQL and more", "MySQL 等数据库")}
          </Card>
          <Menu
            trigger={
              <Card icon={Sparkles} title={t("Examples", "打开示例")}>
                {t("See a finished flow", "看看完整的流程")}
              </Card>
            }
          >
            <Item action={() => start({ kind: "example", value: "crawl" })}>
              {t("Crawl a company directory", "抓取企业名录")}
            </Item>
            <Item action={() => start({ kind: "example", value: "clean" })}>
              {t("Clean customer records", "清洗客户资料")}
            </Item>
          </Menu>
          <Card
            icon={FilePlus}
            title={t("Empty flow", "空白流程")}
            onClick={() => starting.mutate(() => start({ kind: "empty" }))}
          >
            {t("Build it step by step", "从第一步开始搭建")}
          </Card>
        </div>
        <FlowList />
      </div>
      {asked && <ImportDialog asked={asked} onClose={starting.reset} />}
      {picking && <TablePicker onClose={() => setPicking(false)} />}
    </main>
  );
}

function Card({ icon: Icon, title, children, ...rest }: ComponentProps<"button"> & { icon: LucideIcon }) {
  return (
    <button type="button" {...rest} className="card">
      <Icon size={20} />
      <b>{title}</b>
      <small>{children}</small>
    </button>
  );
}
