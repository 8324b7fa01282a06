/** As much of JSON Schema as step declarations use. */
export interface Schema {
  type?: string;
  title?: string;
  description?: string;
  default?: unknown;
  enum?: string[];
  const?: string;
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  propertyNames?: Schema;
  additionalProperties?: Schema | boolean;
  "x-kind"?: string;
  "x-labels"?: Record<string, string>;
  "x-for-imports"?: boolean;
}

export type Values = Record<string, unknown>;

/** Without its "or null". */
export function plain(schema: Schema = {}): Schema {
  const { anyOf, ...rest } = schema;
  const choices = anyOf?.filter((choice) => choice.type !== "null");
  return choices?.length === 1 ? { ...plain(choices[0]), ...rest } : { ...rest, anyOf: choices };
}

export const listed = (value: unknown): unknown[] =>
  value == null ? [] : Array.isArray(value) ? value : [value];

export const isMap = (value: unknown): value is Values =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Null removes the key. */
export function withValue<T>(map: Record<string, T>, key: string, value: T | null): Record<string, T> {
  return Object.fromEntries(
    Object.entries({ ...map, [key]: value }).filter(
      (pair): pair is [string, T] => pair[0] !== key || pair[1] !== null,
    ),
  );
}

/** A number, if writing it so loses nothing: 7, but not 007. Empty text unsets the option. */
export const numberOrText = (typed: string) =>
  typed === ""
    ? null
    : String(Number(typed)) === typed && Number.isFinite(Number(typed))
      ? Number(typed)
      : typed;

export const orNull = <T>(items: T[]) => (items.length ? items : null);
