import pytest
from page_client import TICKET, TOKEN, Client, make_images


@pytest.fixture
def client(tmp_path):
    make_images(tmp_path, "a")
    return Client(tmp_path)


def test_every_address_but_the_static_files_needs_the_token(client):
    for path in ("/", "/api/folder", "/api/tile/0/0/0", "/api/preview/first", "/results/wrong/report.html"):
        for token in ("", "wrong", "µ"):
            assert client.http.get(path, query_string={"image": "a", "token": token}).status_code == 403


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("localhost:9000", "http://localhost:9000", 200),  # as through a forwarded port
        ("127.0.0.1:8000", "http://127.0.0.1:8000", 200),
        ("localhost.example:8000", "http://localhost.example:8000", 403),
        ("127.0.0.1:8000", "http://127.0.0.1:8001", 403),
        ("127.0.0.1:8000", "null", 403),
    ],
)
def test_only_the_page_itself_at_a_loopback_name_is_answered(client, host, origin, status):
    headers = {"Host": host, "Origin": origin}
    assert (
        client.http.post(f"/api/classes?token={TOKEN}", json={"name": "a"}, headers=headers).status_code
        == status
    )
    assert client.workspace.classes_path.exists() == (status == 200)


def test_only_the_given_images_are_served(client, tmp_path):
    (tmp_path / "private.png").write_bytes((tmp_path / "images" / "a.png").read_bytes())
    assert client.ask("tile/0/0/0").mimetype == "image/png"
    assert client.ask("tile/0/0/1").status_code == 404
    for name in ("../private", "../private.png", str(tmp_path / "private.png")):
        assert "There is no image" in client.ask("tile/0/0/0", image=name).json["error"]


def test_a_malformed_edit_is_refused(client):
    assert client.ask("edit", {"action": "paint", "points": [["x", 1]]}).status_code == 400
    assert "brush" in client.paint("a", (5, 5), width=1e6)["error"]


def test_the_address_given_to_a_browser_works_once(client):
    assert client.http.get("/?ticket=wrong").status_code == 403
    assert client.http.get(f"/?ticket={TICKET}").location == f"/?token={TOKEN}"
    assert client.http.get(f"/?ticket={TICKET}").status_code == 403


def test_the_report_and_its_links_are_served_and_nothing_else_in_the_output_folder(client, tmp_path):
    linked = ["report.html", "areas.csv", "guided/overlays/a.png"]
    others = ["notes.txt", "a.png", "guided/overlays/b.png", "guided/../a.png", "other/overlays/a.png"]
    for name in linked + others:
        (tmp_path / "out" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "out" / name).touch()
    client.workspace.run.status = {"finished": True}
    for name in linked + others:
        with client.http.get(f"/results/{TOKEN}/{name}") as response:
            assert response.status_code == (200 if name in linked else 404)
