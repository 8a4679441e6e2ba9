// Send requests to the server.

const CONNECTION_ERROR = "The server does not respond. Start it again with: exactstat serve";

/** Post `fields` to the handler `name`. Return the response, which may have an `error`, or null if aborted. */
export async function postRequest(name, fields, signal) {
  let body;
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(`run/${name}`, { method: "POST", headers, body: JSON.stringify(fields), signal });
    body = await response.json();
  } catch {
    body = { error: CONNECTION_ERROR };
  }
  return signal?.aborted ? null : body;
}

/** Save the base64 `content` of a response as the file `name`. */
export function saveFile({ name, content }) {
  const bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
