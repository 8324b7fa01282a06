import { keepPreviousData, skipToken, useQueries, useQuery } from "@tanstack/react-query";
import { ChevronDown, Download, Search, SquareTerminal } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";
import { api, got, saveAs, stem } from "../api/client";
import { Grid, type Place } from "../grid/Grid";
import { PlainHeader } from "../grid/Profile";
import { ofRun } from "../jobs/queries";
import { Button } from "../kit/Button";
import { Code } from "../kit/Code";
import { Item, Menu } from "../kit/Menu";
import { Loading, Notice } from "../kit/States";
import { TextInput } from "../kit/TextInput";
import { PageView } from "../page/PageView";
import { rowCount, t } from "../shell/language";

const BLOCK = 200;
const PROFILED_ROWS = 1000;

interface View {
  failed?: boolean;
  search?: string;
  sql?: string;
}

export async function exportRows(flow: string, id: string, view: View, format: "xlsx" | "csv" | "json") {
  const content = await got(
    api.GET("/api/history/{id}/table/export", { ...ofRun(id, { ...view, format }), parseAs: "blob" }),
  );
  saveAs(content, `${stem(flow)}${view.failed ? t(" failed", " 失败的行") : ""}.${format}`);
}

/** A run's rows, of any number: they are loaded in blocks, as they come into view. */
export function Results({ flow, id, tabs }: { flow: string; id: string; tabs?: ReactNode }) {
  const [search, setSearch] = useState("");
  const [sql, setSql] = useState<string | null>(null);
  const [selected, setSelected] = useState<Place | null>(null);
  const [[low, high], setBlocks] = useState([0, 0]);
  const view = { search, sql: sql ?? "" };
  const block = (number: number) => ({
    queryKey: ["rows", id, view, number],
    queryFn: () =>
      got(api.GET("/api/history/{id}/table", ofRun(id, { ...view, start: number * BLOCK, count: BLOCK }))),
    staleTime: Infinity,
    gcTime: 0,
  });
  const { data: head, error } = useQuery({ ...block(0), placeholderData: keepPreviousData });
  const blocks = useQueries({
    queries: Array.from({ length: high - low + 1 }, (_, offset) => block(low + offset)),
  });
  const onRange = useCallback((first: number, last: number) => {
    const wanted: [number, number] = [
      Math.floor(Math.max(0, first - BLOCK / 2) / BLOCK),
      Math.floor((last + BLOCK / 2) / BLOCK),
    ];
    setBlocks((old) => (String(old) === String(wanted) ? old : wanted));
  }, []);
  const cell = useQuery({
    queryKey: ["result cell", id, view, selected],
    queryFn: selected
      ? () => got(api.GET("/api/history/{id}/table/cell", ofRun(id, { ...view, ...selected })))
      : skipToken,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const { data: origin } = useQuery({
    queryKey: ["result origin", id, view, selected],
    queryFn: selected
      ? () => got(api.GET("/api/history/{id}/table/origin", ofRun(id, { ...view, ...selected })))
      : skipToken,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return (
    <section className="results">
      <header>
        {tabs}
        <small className="grow" role="status">
          {head && rowCount(head.height)}
        </small>
        <label className="search">
          <Search size={14} />
          <TextInput
            live
            aria-label={t("Search the rows", "搜索数据")}
            placeholder={t("Search", "搜索")}
            value={search}
            onCommit={setSearch}
          />
        </label>
        <Button
          look={sql === null ? undefined : "soft"}
          icon={SquareTerminal}
          onClick={() => setSql(sql === null ? "" : null)}
        >
          SQL
        </Button>
        <Menu
          trigger={
            <Button icon={Download}>
              {t("Save as", "另存为")} <ChevronDown size={13} />
            </Button>
          }
        >
          <Item action={() => exportRows(flow, id, view, "xlsx")}>Excel</Item>
          <Item action={() => exportRows(flow, id, view, "csv")}>CSV</Item>
          <Item action={() => exportRows(flow, id, view, "json")}>JSON</Item>
        </Menu>
      </header>
      {sql !== null && (
        <Code
          language="sql"
          label="SQL"
          hint={`select * from input    ${t("(Ctrl+Enter runs it)", "（按 Ctrl+Enter 执行）")}`}
          columns={head?.columns.map(({ name }) => name)}
          value={sql}
          onCommit={(text) => setSql((old) => (old === null ? null : text))}
        />
      )}
      {error ? (
        <Notice tone="bad">{error.message}</Notice>
      ) : head ? (
        <div className="traced">
          <Grid
            columns={head.columns}
            height={head.height}
            value={(row, column) =>
              blocks[Math.floor(row / BLOCK) - low]?.data?.values[column]?.[row % BLOCK]
            }
            header={(column) => (
              <PlainHeader
                column={column}
                height={Math.min(head.height, PROFILED_ROWS)}
                onValue={setSearch}
              />
            )}
            selected={selected}
            onSelect={setSelected}
            onRange={onRange}
          />
          {selected && origin && <PageView flow={flow} page={origin.page} origin={origin} />}
        </div>
      ) : (
        <Loading />
      )}
      {selected && <pre className={`content ${cell.data === null ? "null" : ""}`}>{cell.data}</pre>}
    </section>
  );
}
