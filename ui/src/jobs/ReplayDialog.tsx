import { useQuery } from "@tanstack/react-query";
import { api, got } from "../api/client";
import { Dialog } from "../kit/Dialog";
import { Loading, Notice } from "../kit/States";
import { count, t } from "../shell/language";
import { go } from "../shell/route";
import { act, byId } from "./queries";

export function ReplayDialog({ id, onClose }: { id: string; onClose: () => void }) {
  const { data, error } = useQuery({
    queryKey: ["replay", id],
    queryFn: () => got(api.POST("/api/history/{id}/replay", byId(id))),
    gcTime: 0,
    staleTime: Infinity,
  });
  const load = async () => go("runs", { id: (await act(id, "load")).id });
  const counts = data && [data.same, data.changed, data.added, data.removed];
  const titles = t("The same,Changed,Added,Removed", "相同,有变化,新增,减少").split(",");
  return (
    <Dialog
      wide
      title={t("The kept pages, through the flow as it is now", "用现在的流程处理保留的页面")}
      onClose={onClose}
      submit={{ label: t("Load these rows", "写入这些行"), action: load, disabled: !data || !!data.refusal }}
      aside={
        <small>{t("Nothing has been requested or written.", "没有发出请求，也没有写入任何内容。")}</small>
      }
    >
      {error && <Notice tone="bad">{error.message}</Notice>}
      {!data && !error && <Loading />}
      {data && (
        <>
          <div className="stats">
            {counts?.map((amount, index) => (
              <div key={index} className="stat">
                <small>{titles[index]}</small>
                <b>{count(amount)}</b>
              </div>
            ))}
          </div>
          {data.refusal && <Notice tone="bad">{data.refusal}</Notice>}
          {!data.is_latest && !data.refusal && (
            <Notice tone="warn">
              {t(
                "This compares with that run's own rows, and the flow has run since. If loading would remove or overwrite newer rows, you are asked first.",
                "这里比较的是那次运行自己的结果，而流程此后又运行过。如果写入会删除或覆盖较新的行，会先请您确认。",
              )}
            </Notice>
          )}
          {data.problems.length > 0 && <Notice tone="warn">{data.problems.join("\n")}</Notice>}
          <Rows
            title={t("Changed cells", "有变化的单元格")}
            rows={data.changes}
            headings={t("Row,Column,Before,After", "行,列,原来,现在").split(",")}
          />
          <Rows title={t("Added rows", "新增的行")} rows={data.added_rows} />
          <Rows title={t("Removed rows", "减少的行")} rows={data.removed_rows} />
        </>
      )}
    </Dialog>
  );
}

function Rows(props: { title: string; rows: Record<string, string | null>[]; headings?: string[] }) {
  if (!props.rows[0]) return null;
  return (
    <section className="difference">
      <h3>{props.title}</h3>
      <table className="listing">
        <thead>
          <tr>
            {(props.headings ?? Object.keys(props.rows[0])).map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {props.rows.map((row, index) => (
            <tr key={index}>
              {Object.entries(row).map(([name, value]) => (
                <td key={name} className={value === null ? "null muted" : ""}>
                  {value?.slice(0, 100)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
