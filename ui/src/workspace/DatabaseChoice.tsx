import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { workspaceQuery } from "../api/client";
import { Button } from "../kit/Button";
import { Labelled } from "../kit/Dialog";
import { t } from "../shell/language";

export function DatabaseChoice(props: { value: string; onChange: (db: string) => void; onAdd: () => void }) {
  const names = Object.keys(useQuery(workspaceQuery).data?.connections ?? {});
  return (
    <div className="row end">
      <Labelled label={t("Database", "数据库")}>
        <select value={props.value} onChange={(event) => props.onChange(event.target.value)}>
          <option value="">{t("The workspace's own", "工作区自带的数据库")}</option>
          {names.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </Labelled>
      <Button icon={Plus} onClick={props.onAdd}>
        {t("New connection", "新建连接")}
      </Button>
    </div>
  );
}
