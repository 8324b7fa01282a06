import { useQuery } from "@tanstack/react-query";
import { Copy, Ellipsis, Trash2, Workflow } from "lucide-react";
import { useState } from "react";
import { api, flowName, got, query, stem } from "../api/client";
import { isGoing } from "../jobs/queries";
import { IconButton } from "../kit/Button";
import { Item, Menu } from "../kit/Menu";
import { tell } from "../kit/toast";
import { RunBadge } from "../run/RunBadge";
import { moment, rowCount, t } from "../shell/language";
import { link } from "../shell/route";
import { DeleteFileDialog } from "../workspace/Dependents";

export function FlowList() {
  const [deleting, setDeleting] = useState("");
  const flows = useQuery({ queryKey: ["flows"], queryFn: () => got(api.GET("/api/flows")) });
  const runs = useQuery({
    queryKey: ["runs"],
    queryFn: () => got(api.GET("/api/history", query({ latest: true, limit: 10_000 }))),
    refetchInterval: ({ state }) => (state.data?.some(isGoing) ? 1000 : 10_000),
  });
  async function copy(flow: string) {
    const title = `${stem(flow)} ${t("copy", "副本")}`;
    await got(api.POST("/api/flow/copy", { ...query({ flow }), body: { title } }));
    tell(
      t(
        "Copied. The copy writes nowhere until you export it.",
        "已创建副本。导出之前，副本不会写入任何地方。",
      ),
    );
    flows.refetch();
  }
  if (!flows.data) return null;
  return (
    <section>
      <h2>{t("Your flows", "我的流程")}</h2>
      <ul className="records">
        {flows.data.map(({ path, modified }) => {
          const run = runs.data?.find((each) => each.flow === path);
          return (
            <li key={path}>
              <Workflow size={16} />
              <a className="grow clip" href={link("flow", { path })}>
                {flowName(path)}
              </a>
              {run && <small>{rowCount(run.rows)}</small>}
              {run && <RunBadge state={run.state} />}
              <small>{moment(modified * 1000)}</small>
              <Menu trigger={<IconButton icon={Ellipsis} label={t("More", "更多")} />}>
                <Item icon={Copy} action={() => copy(path)}>
                  {t("Duplicate", "创建副本")}
                </Item>
                <Item icon={Trash2} action={() => setDeleting(path)}>
                  {t("Delete", "删除")}
                </Item>
              </Menu>
            </li>
          );
        })}
        {!flows.data.length && (
          <li className="none">
            {t("The flows that you make are saved here.", "您创建的流程会自动保存在这里。")}
          </li>
        )}
      </ul>
      {deleting && (
        <DeleteFileDialog path={deleting} onDeleted={() => flows.refetch()} onClose={() => setDeleting("")} />
      )}
    </section>
  );
}
