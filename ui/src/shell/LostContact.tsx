import { useEffect } from "react";
import { api, queries } from "../api/client";
import { useContact } from "../api/contact";
import { Notice } from "../kit/States";
import { t } from "./language";

const RETRY_MS = 2000;

/** Says that the screen is out of date, and brings it up to date once the server is back. */
export function LostContact() {
  const contact = useContact();
  const isLost = contact !== "good";
  useEffect(() => {
    if (!isLost) return;
    const timer = setInterval(() => api.GET("/api/workspace").catch(() => null), RETRY_MS);
    return () => {
      clearInterval(timer);
      queries.invalidateQueries({ predicate: ({ state }) => state.status === "error" });
    };
  }, [isLost]);
  if (!isLost) return null;
  return (
    <div className="lost-contact" role="status">
      <Notice tone="bad">
        {contact === "lost"
          ? t(
              "The studio does not answer, so this screen is out of date and no schedule fires. Runs that had begun may be going on. Start it with: windrow studio",
              "工作台没有响应：此页面已不再更新，计划也不会触发。已开始的运行可能仍在进行。请执行：windrow studio",
            )
          : t(
              "The studio was restarted, so this screen is out of date. Open the address that it printed.",
              "工作台已重新启动，此页面已不再更新。请打开它启动时显示的网址。",
            )}
      </Notice>
    </div>
  );
}
