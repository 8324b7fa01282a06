import type { Schemas } from "../api/client";
import { count, t } from "../shell/language";

type Site = Schemas["SiteReport"];

export function Sites({ sites }: { sites: Site[] }) {
  return (
    <table className="listing">
      <thead>
        <tr>
          <th>{t("Site", "网站")}</th>
          <th className="number">{t("Pages", "页")}</th>
          <th className="number">{t("Rows", "行")}</th>
          <th className="number">{t("Failed", "失败")}</th>
          <th>{t("Trouble", "问题")}</th>
        </tr>
      </thead>
      <tbody>
        {sites.map(({ site, pages, rows, failed, doubts, cause }) => (
          <tr key={site}>
            <td>{site}</td>
            <td className="number">{count(pages)}</td>
            <td className="number">{count(rows)}</td>
            <td className={`number ${failed ? "failed" : "muted"}`}>{count(failed)}</td>
            <td className="failed">{[...doubts, cause].join(" ")}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
