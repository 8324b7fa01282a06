import { QueryClient, queryOptions } from "@tanstack/react-query";
import createClient from "openapi-fetch";
import { language, t } from "../shell/language";
import { noteContact } from "./contact";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

// The token leaves the address bar at once, so that it is not copied along with a link.
const given = new URLSearchParams(location.search).get("token");
if (given) {
  localStorage.setItem("token", given);
  history.replaceState(null, "", `/${location.hash}`);
}

export const api = createClient<paths>({
  headers: { "Accept-Language": language, "Time-Zone": Intl.DateTimeFormat().resolvedOptions().timeZone },
});
api.use({
  onRequest: ({ request }) => request.headers.set("Authorization", `Bearer ${localStorage.getItem("token")}`),
  // A proxy answers 502 to 504 for a server that is gone.
  onResponse: ({ response: { status } }) =>
    noteContact(status === 401 ? "expired" : [502, 503, 504].includes(status) ? "lost" : "good"),
  onError: ({ request }) => {
    if (!request.signal.aborted) noteContact("lost");
    return new Error(
      t(
        "The studio is not running. Start it with: windrow studio",
        "工作台没有在运行。请执行：windrow studio",
      ),
    );
  },
});

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** The answer's content. A refusal is thrown, with the server's own words. */
export async function got<T>(call: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<T> {
  const { data, error, response } = await call;
  if (response.ok) return data as T;
  const fault = t(
    "This is a fault in Windrow. Its terminal has details.",
    "这是 Windrow 自身的错误，详情见终端。",
  );
  throw new ApiError((error as { message?: string } | undefined)?.message ?? fault, response.status);
}

export const query = <T>(values: T) => ({ params: { query: values } });

export const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always" } },
});

export const workspaceQuery = queryOptions({
  queryKey: ["workspace"],
  queryFn: () => got(api.GET("/api/workspace")),
});

export const catalogQuery = queryOptions({
  queryKey: ["steps"],
  queryFn: () => got(api.GET("/api/steps")),
  staleTime: Infinity,
  gcTime: Infinity,
});

export const tablesQuery = (db: string) =>
  queryOptions({
    queryKey: ["tables", db],
    queryFn: () => got(api.POST("/api/tables", { body: { db: db || null } })),
  });

/** A file with its path in the folder that was chosen or dropped. */
export interface Chosen {
  file: File;
  path: string;
}

/** One file goes up as it is; several, as a folder. */
export async function upload(chosen: Chosen[]) {
  const form = new FormData();
  const [top, ...within] = chosen[0]?.path.split("/") ?? [];
  const inFolder = within.length > 0 && chosen.every(({ path }) => path.startsWith(`${top}/`));
  const alone = chosen.length === 1 && !inFolder;
  for (const { file, path } of chosen)
    form.append(alone ? "file" : "files", file, inFolder ? path.slice(`${top}/`.length) : path);
  const title = (inFolder ? top : stem(top ?? "").replace(/[\d\s_-]+年?$/, "")) || t("files", "文件");
  const bodySerializer = () => form;
  const stored = await got(
    alone
      ? api.POST("/api/uploads", { body: { file: "" }, bodySerializer })
      : api.POST("/api/uploads/folder", { ...query({ title }), body: { files: [] }, bodySerializer }),
  );
  queries.invalidateQueries(workspaceQuery);
  return stored;
}

export function saveAs(content: Blob, name: string) {
  const anchor = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(content),
    download: name,
  });
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}

export const fileName = (path: string) => path.replace(/.*[/\\]/, "");
export const stem = (path: string) => fileName(path).replace(/\.\w+$/, "");
export const flowName = (path: string) => path.replace(/\.ya?ml$/, "");
