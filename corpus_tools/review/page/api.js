// Requests to the server. This module's own address holds the token.

export class Conflict extends Error {}
export class Misfit extends Error {}
export class Stopped extends Error {}
const ERRORS = { 409: Conflict, 422: Misfit };

export async function call(name, body = {}) {
  const address = new URL(`api/${name}`, import.meta.url);
  const response = await fetch(address, { method: "POST", body: JSON.stringify(body) }).catch(() => {
    throw new Stopped("The server has stopped. All that was saved is kept: run `corpus review` again.");
  });
  if (!response.ok) throw new (ERRORS[response.status] ?? Error)(await response.text());
  return response.headers.get("content-type") === "application/json" ? response.json() : response.arrayBuffer();
}
