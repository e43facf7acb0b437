"""A visitor with no browser, who speaks Streamlit's own protocol, so that fifty of them fit on one machine."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import parse_qsl

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.Element_pb2 import Element
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect

_PATIENCE = 600
_WHOLE_RUN, _FRAGMENT_RUN = ForwardMsg.FINISHED_SUCCESSFULLY, ForwardMsg.FINISHED_FRAGMENT_RUN_SUCCESSFULLY


def fetch(url: str, path: str, method: str = "GET", **more: Any) -> requests.Response:
    with requests.Session() as web:
        web.trust_env = False
        token = web.get(f"{url}/_stcore/health").cookies["_streamlit_xsrf"]
        response = web.request(method, url + path, headers={"X-Xsrftoken": token}, **more)
    response.raise_for_status()
    return response


class Visitor:
    def __init__(self, url: str, socket: ClientConnection) -> None:
        self._url, self._socket = url, socket
        self._session = self._path = self._page = self._query = ""
        self._widgets: dict[str, WidgetState] = {}
        # What is on the page, by place, with the fragment that drew it.
        self._drawn: dict[tuple[int, ...], tuple[Element, str]] = {}
        # As in a browser, a large element that this page was just sent is not sent again.
        self._cached: dict[str, ForwardMsg] = {}
        self._polls: dict[str, float] = {}
        # When the first element of each kind came, on the page that was last opened.
        self.arrivals: dict[str, float] = {}

    def elements(self, kind: str) -> list[Any]:
        found = (element for _, (element, _) in sorted(self._drawn.items()))
        return [getattr(element, kind) for element in found if element.WhichOneof("type") == kind]

    @property
    def text(self) -> str:
        """Headings, prose and notices, without Markdown's escapes."""
        parts = [element.body for kind in ("heading", "markdown", "alert") for element in self.elements(kind)]
        return "\n".join(parts).replace("\\", "").replace("\u2060", "")

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self._query))

    @property
    def errors(self) -> list[str]:
        shown = [alert.body for alert in self.elements("alert") if alert.format == alert.ERROR]
        return shown + [exception.message for exception in self.elements("exception")]

    async def _receive(self) -> ForwardMsg:
        async with asyncio.timeout(_PATIENCE):
            return ForwardMsg.FromString(await self._socket.recv(decode=False))

    async def _run(self, *triggers: WidgetState, fragment: str = "") -> float:
        """Ask for a run, and give the seconds until it has finished."""
        request = BackMsg()
        state = request.rerun_script
        state.page_name, state.query_string, state.fragment_id = self._path, self._query, fragment
        state.page_script_hash = self._page
        state.widget_states.widgets.extend([*self._widgets.values(), *triggers])
        state.cached_message_hashes.extend(self._cached)
        start, used = time.perf_counter(), {}
        await self._socket.send(request.SerializeToString())
        while True:
            message = await self._receive()
            place = tuple(message.metadata.delta_path)
            if message.ref_hash or message.metadata.cacheable:
                message = self._cached[message.ref_hash] if message.ref_hash else message
                used[message.hash] = message
            match message.WhichOneof("type"):
                case "new_session":
                    self._session = message.new_session.initialize.session_id
                    if not message.metadata.run.fragment_ids:
                        self._drawn, self._polls = {}, {}
                case "delta" if message.delta.HasField("new_element"):
                    self._drawn[place] = (message.delta.new_element, message.delta.fragment_id)
                    self.arrivals.setdefault(
                        message.delta.new_element.WhichOneof("type") or "", time.perf_counter()
                    )
                case "navigation":
                    self._page = message.navigation.page_script_hash
                case "page_info_changed":
                    self._query = message.page_info_changed.query_string
                case "auto_rerun":
                    self._polls[message.auto_rerun.fragment_id] = message.auto_rerun.interval
                case "script_finished" if message.script_finished in (_WHOLE_RUN, _FRAGMENT_RUN):
                    self._cached = used or self._cached
                    return time.perf_counter() - start

    async def rerun(self) -> float:
        return await self._run()

    async def open(self, address: str) -> float:
        """Go to a page, such as `fit` or `?base=point-mass`."""
        self._path, _, query = address.partition("?")
        self._page, self._query, self._widgets = "", query or self._query, {}
        self.arrivals.clear()
        return await self._run()

    async def wait_for_jobs(self) -> list[str]:
        """Poll as the page asks to, until no job is left. Gives what the progress bars said."""
        said = []
        while self._polls:
            said += [bar.text for bar in self.elements("progress")]
            fragment, interval = next(iter(self._polls.items()))
            await asyncio.sleep(interval)
            await self._run(fragment=fragment)
        return said

    def _fragment_of(self, widget: Any) -> str:
        return next(
            fragment
            for element, fragment in self._drawn.values()
            if getattr(getattr(element, element.WhichOneof("type") or ""), "id", None) == widget.id
        )

    async def set(self, widget: Any, **value: Any) -> float:
        """Give a widget a value, named as in `WidgetState`."""
        self._widgets[widget.id] = WidgetState(id=widget.id, **value)
        return await self._run(fragment=self._fragment_of(widget))

    async def choose(self, label: str, option: str) -> float:
        """In the select box or the row of buttons with this label."""
        if boxes := [box for box in self.elements("selectbox") if box.label == label]:
            return await self.set(boxes[0], string_value=option)
        (buttons,) = (group for group in self.elements("button_group") if group.label == label)
        return await self.set(buttons, string_array_value={"data": [option]})

    async def trigger(self, component: Any, event: str, value: object) -> float:
        payload = json.dumps([{"event": event, "value": value}])
        state = WidgetState(id=f"$$STREAMLIT_INTERNAL_KEY_{component.id}__events", json_trigger_value=payload)
        return await self._run(state, fragment=self._fragment_of(component))

    async def _ask(self, answer: str, **request: Any) -> Any:
        await self._socket.send(BackMsg(**request).SerializeToString())
        while (message := await self._receive()).WhichOneof("type") != answer:
            pass
        return getattr(message, answer)

    async def upload(self, name: str, content: bytes) -> float:
        """Into the page's first box. The time includes sending the file."""
        start, box = time.perf_counter(), self.elements("file_uploader")[0]
        request = {"request_id": name, "file_names": [name], "session_id": self._session}
        (urls,) = (await self._ask("file_urls_response", file_urls_request=request)).file_urls
        await asyncio.to_thread(fetch, self._url, urls.upload_url, "PUT", files={"file": (name, content)})
        file = {"name": name, "size": len(content), "file_id": urls.file_id, "file_urls": urls}
        await self.set(box, file_uploader_state_value={"uploaded_file_info": [file]})
        return time.perf_counter() - start


@asynccontextmanager
async def visiting(url: str, address: str = "") -> AsyncIterator[Visitor]:
    stream = url.replace("http", "ws", 1) + "/_stcore/stream"
    async with connect(stream, max_size=None, proxy=None, open_timeout=60, ping_interval=None) as socket:
        visitor = Visitor(url, socket)
        await visitor.open(address)
        yield visitor
