import { api, got, queries, workspaceQuery } from "../api/client";
import { tell } from "../kit/toast";

export type Stored = "secrets" | "connections";

/** Null removes the entry. */
export async function store(store: Stored, name: string, value: string | null) {
  await got(api.PUT("/api/workspace/{store}", { params: { path: { store } }, body: { name, value } }));
  await queries.invalidateQueries(workspaceQuery);
}

/** Without a URL, the one that is stored. */
export async function testConnection(name: string, value: string | null = null) {
  tell(await got(api.POST("/api/connections/test", { body: { name, value } })));
}
