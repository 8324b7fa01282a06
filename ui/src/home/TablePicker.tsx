import { useQuery } from "@tanstack/react-query";
import { Table2 } from "lucide-react";
import { useState } from "react";
import { tablesQuery } from "../api/client";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { Loading, Notice } from "../kit/States";
import { t } from "../shell/language";
import { ConnectionDialog } from "../workspace/ConnectionDialog";
import { DatabaseChoice } from "../workspace/DatabaseChoice";
import { start } from "./start";

export function TablePicker({ onClose }: { onClose: () => void }) {
  const [db, setDb] = useState("");
  const [adding, setAdding] = useState(false);
  const tables = useQuery(tablesQuery(db));
  if (adding) return <ConnectionDialog onSaved={setDb} onClose={() => setAdding(false)} />;
  return (
    <Dialog title={t("Pick a table", "选择数据表")} onClose={onClose}>
      <DatabaseChoice value={db} onChange={setDb} onAdd={() => setAdding(true)} />
      {tables.isPending && <Loading />}
      {tables.error && <Notice tone="bad">{tables.error.message}</Notice>}
      {tables.data?.length === 0 && (
        <p className="muted">{t("It has no tables yet.", "这个数据库里还没有表。")}</p>
      )}
      <div className="wrap">
        {tables.data?.map((value) => (
          <Button key={value} icon={Table2} onClick={() => start({ kind: "table", value, db })}>
            {value}
          </Button>
        ))}
      </div>
    </Dialog>
  );
}
