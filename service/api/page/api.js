// The public API, with the caller's key.

import { $ } from "./dom.js";

export const setKey = (key) => sessionStorage.setItem("key", key);

export function askForKey() {
  $("key-form").hidden = false;
  $("key").focus();
}

/** The response, or an Error that says what the service refused. */
export async function request(path, { headers = {}, ...rest } = {}) {
  const key = sessionStorage.getItem("key");
  if (key) headers = { ...headers, Authorization: `Bearer ${key}` };
  const response = await fetch(path, { headers, ...rest }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The service cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    askForKey();
    throw new Error(key ? "The service does not accept this API key." : "This service needs an API key.");
  }
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The service answered with status ${response.status}.`, { cause: problem.code });
}

export const json = async (path, settings) => (await request(path, settings)).json();

export function submit({ file, method, kind, options }, { query = "", signal }) {
  const body = new FormData();
  const parts = { method, kind, options: JSON.stringify(options), file };
  for (const [name, value] of Object.entries(parts)) body.append(name, value);
  return json(`v1/jobs${query}`, { method: "POST", body, signal });
}

/** Each method's summary, kinds and options, as the service's own spec declares them. */
export async function methods() {
  const spec = await json("openapi.json");
  const bodies = spec.paths["/v1/jobs"].post.requestBody.content["application/json"].schema.oneOf;
  return new Map(
    bodies.map(({ title, description, properties }) => {
      const options = spec.components.schemas[properties.options.$ref.split("/").pop()].properties;
      return [title, { description, kinds: properties.kind.enum, options }];
    }),
  );
}
