// Requests to the server. Each carries the token from the page's own address.

const token = new URLSearchParams(location.search).get("token");

/** The server did not answer, or is no longer the one that this page was opened on. */
export class Offline extends Error {}

export function address(path, query = {}) {
  return `${path}?${new URLSearchParams({ ...query, token })}`;
}

export const REPORT = `results/${token}/report.html`;

export async function ask(path, { query, method = "GET", body, signal } = {}) {
  let response;
  try {
    const headers = { "Content-Type": "application/json" };
    response = await fetch(address(`api/${path}`, query), { method, headers, signal, body: JSON.stringify(body) });
  } catch (error) {
    throw signal?.aborted ? error : new Offline();
  }
  if (response.status === 403) throw new Offline();
  if (response.ok) return response.json();
  const reply = await response.json().catch(() => ({}));
  throw new Error(reply.error ?? `The server answered ${response.status}. Its terminal has the details.`);
}

export async function picture(source) {
  const image = new Image();
  image.src = source;
  await image.decode();
  return image;
}
