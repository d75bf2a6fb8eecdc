// Requests to the server. This module's own address holds the token.

export class Conflict extends Error {}

export async function call(name, body = {}) {
  const address = new URL(`api/${name}`, import.meta.url);
  const response = await fetch(address, { method: "POST", body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server has stopped. All that was saved is kept: run `corpus review` again.");
  });
  if (!response.ok) throw new (response.status === 409 ? Conflict : Error)(await response.text());
  return response.headers.get("content-type") === "application/json" ? response.json() : response.arrayBuffer();
}
