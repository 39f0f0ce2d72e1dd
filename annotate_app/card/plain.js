// Starts the card in plain.html, where no Streamlit script hands it its data.
import { fill, h } from "./dom.js";
import { mount } from "./main.js";

const RETRY_MS = 2000;

async function open(parentElement) {
  const address = new URLSearchParams(location.search);
  const language = address.get("lang") ?? (navigator.language.startsWith("zh") ? "zh" : "en");
  const headers = { "X-Tinyrel-Key": (address.get("key") ?? "").trim() };
  const response = await fetch(`/api/briefing?lang=${encodeURIComponent(language)}`, { headers });
  if (response.ok) {
    mount({ data: await response.arrayBuffer(), parentElement });
  } else {
    const phrases = Object.values(await response.json());
    fill(parentElement, h(".message", phrases.map((phrase) => h("p", phrase))));
  }
}

function keepTrying() {
  open(document.querySelector("main")).catch(() => setTimeout(keepTrying, RETRY_MS));
}

keepTrying();
