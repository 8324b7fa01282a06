import { useQuery } from "@tanstack/react-query";
import { Table2 } from "lucide-react";
import { useState } from "react";
import { api, got, query, tablesQuery } from "../api/client";
import { Button } from "../kit/Button";
import { Dialog, Labelled } from "../kit/Dialog";
import { Loading, Notice } from "../kit/States";
import { t } from "../shell/language";
import { ConnectionDialog } from "../workspace/ConnectionDialog";
import { DatabaseChoice } from "../workspace/DatabaseChoice";
import { start } from "./start";

const CHANGED_AT = /updat|modif|更新|修改/i;

interface Props {
  /** By default, a new flow reads the table. */
  onPick?: (table: string, db: string) => unknown;
  onClose: () => void;
}

export function TablePicker({ onPick, onClose }: Props) {
  const [db, setDb] = useState("");
  const [adding, setAdding] = useState(false);
  const [onlyNew, setOnlyNew] = useState(false);
  const [table, setTable] = useState<string>();
  const tables = useQuery(tablesQuery(db));
  if (adding) return <ConnectionDialog onSaved={setDb} onClose={() => setAdding(false)} />;
  if (table) return <SinceChoice db={db} table={table} onClose={() => setTable(undefined)} />;
  const pick = (value: string) =>
    onPick ? onPick(value, db) : onlyNew ? setTable(value) : start({ kind: "table", value, db });
  return (
    <Dialog title={t("Pick a table", "选择数据表")} onClose={onClose}>
      <DatabaseChoice value={db} onChange={setDb} onAdd={() => setAdding(true)} />
      {!onPick && (
        <label className="row">
          <input type="checkbox" className="switch" checked={onlyNew} onChange={() => setOnlyNew(!onlyNew)} />
          {t("Later runs read only new rows", "以后只读新增的行（增量读取）")}
        </label>
      )}
      {tables.isPending && <Loading />}
      {tables.error && <Notice tone="bad">{tables.error.message}</Notice>}
      {tables.data?.length === 0 && (
        <p className="muted">{t("It has no tables yet.", "这个数据库里还没有表。")}</p>
      )}
      <div className="wrap">
        {tables.data?.map((value) => (
          <Button key={value} icon={Table2} onClick={() => pick(value)}>
            {value}
          </Button>
        ))}
      </div>
    </Dialog>
  );
}

function SinceChoice({ db, table, onClose }: { db: string; table: string; onClose: () => void }) {
  const { data, error } = useQuery({
    queryKey: ["rising columns", db, table],
    queryFn: () =>
      got(api.POST("/api/tables/rising-columns", { ...query({ table }), body: { db: db || null } })),
    gcTime: 0,
  });
  const [chosen, setChosen] = useState<string>();
  const since =
    chosen ??
    data?.find((name) => CHANGED_AT.test(name)) ??
    data?.find((name) => /^id$/i.test(name)) ??
    data?.[0];
  return (
    <Dialog
      title={table}
      onClose={onClose}
      submit={{
        label: t("Open", "打开"),
        action: () => start({ kind: "table", value: table, db, since }),
        disabled: !since,
      }}
    >
      {error && <Notice tone="bad">{error.message}</Notice>}
      <Labelled label={t("New rows have a higher", "新的行在哪一列上更大")}>
        <select value={since} onChange={(event) => setChosen(event.target.value)}>
          {data?.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </Labelled>
      <small>
        {t(
          "An id finds the rows that were added. The time of the last change also finds those that were edited.",
          "选自增编号，可读到新增的行；选最后修改时间，还能读到修改过的行。",
        )}
      </small>
    </Dialog>
  );
}
