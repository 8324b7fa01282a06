import { api, got, queries, workspaceQuery } from "../api/client";
import { tell } from "../kit/toast";
import { t } from "../shell/language";

/** Null removes the entry. */
export async function store(store: "secrets" | "connections", name: string, value: string | null) {
  await got(api.PUT("/api/workspace/{store}", { params: { path: { store } }, body: { name, value } }));
  await queries.invalidateQueries(workspaceQuery);
}

export async function testConnection(db: string) {
  const { length } = await got(api.POST("/api/tables", { body: { db } }));
  tell(t(`Connected. It has ${length} table(s).`, `连接成功，共有 ${length} 张表。`));
}
