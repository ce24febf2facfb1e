import json
from xml.etree import ElementTree

import pytest
from jobxml import processor, ref
from structured import copy, json_lines, read, read_error, rejects, write_all

COLUMNS = "id:int, full_name, pay:decimal"
ROWS = [{"id": 1, "full_name": "Zoë & <co>", "pay": "1.50"}, {"id": 2, "full_name": "", "pay": None}]
A = "<row><id>1</id><full_name>Zoë &amp; &lt;co></full_name><pay>1.50</pay></row>"
B = "<row><id>2</id><full_name/><pay/></row>"
CLEAN = f"<rows>\n{A}\n{B}\n</rows>\n"
XSI = "http://www.w3.org/2001/XMLSchema-instance"


def xml_in(file="in.xml", **properties):
    return ref("reader", "xmlReader", file=file, **properties)


def xml_out(**properties):
    return ref("writer", "xmlWriter", file="out.xml", **properties)


def json_in(yard, *items):
    yard.write("in.jsonl", "".join(json.dumps(item) + "\n" for item in items))
    return ref("reader", "jsonReader", file="in.jsonl")


def declared(encoding):
    return f"<?xml version='1.0' encoding='{encoding}'?>\n{CLEAN}"


def test_files_as_people_save_them(sharing_yard):
    files = [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        declared("ISO-8859-1").encode("latin-1"),
        declared("UTF-16").encode("utf-16"),
        declared("utf-16").encode(),
        f'\n<!DOCTYPE rows SYSTEM "rows.dtd"><!-- <row> --><?pi <row>?>{CLEAN}<!---->',
        f"<rows><head>a <b>title</b><![CDATA[<row>]]></head><page n='/>'>{A}</page><page>{B}</page></rows>",
        f"{A}\n{B}",
        f"<row>{A}{B}</row>",
        '<r><row id="1" full-name="Zo&#235; &amp; &lt;co>" pay=" 1.50" x="/>"/><row id="2" FullName=""></row></r>',
        f'<a:r xmlns:a="urn:a" xmlns:i="{XSI}" xmlns="urn:b"><a:Row a:id="1"><PAY a:unit="EUR">150e-2</PAY>'
        "<x><row/></x><a:full_name>\n  <![CDATA[Zoë & <co>]]><!-- </a:Row> -->\n  </a:full_name></a:Row >"
        '<a:Row><id>\n2\n</id><full_name>\n </full_name><pay i:nil="true"/></a:Row></a:r>',
    ]
    write_all(sharing_yard, ".xml", [*files, "", "\n", "<rows/>", "<rows>\n</rows>"])
    assert read(sharing_yard, xml_in("in*.xml", element="row", columns=COLUMNS)) == ROWS * len(files)


def test_an_element_without_columns(sharing_yard):
    sharing_yard.write(
        "in.xml",
        """<rows>
          <row id="1" xsi:type="T">
            <tag>a</tag> <price unit="EUR">2</price> <tag> b </tag> <tag>NA</tag>
            <to><city>Oslo</city></to> <none>NA</none>
          </row>
          <row>text</row> <row/>
        </rows>""",
    )
    first = {"id": "1", "tag": ["a", " b ", "NA"], "price": {"unit": "EUR", "price": "2"}, "to": {"city": "Oslo"}}
    assert read(sharing_yard, xml_in(null="NA", root="rows")) == [{**first, "none": None}, "text", {}]


def test_a_bad_field_costs_only_its_record(sharing_yard):
    bad = ["<row>\n<id>x</id></row>", "<row><id>1</id><id>2</id></row>", "<row><other/></row>", "<row>\ufffd</row>"]
    text = "<rows>\r\n" + "\r\n".join([*bad, A]) + "</rows>"
    sharing_yard.write("in.xml", text.encode().replace("\ufffd".encode(), b"\xe9"))
    assert read(sharing_yard, xml_in(element="row", columns=COLUMNS), skip=True) == ROWS[:1]
    classes = ["batch.data.value"] * 2 + ["batch.data.parse"] * 2
    assert rejects(sharing_yard) == list(zip([2, 4, 5, 6], classes, bad, strict=True))


DAMAGE = {
    "cut in a record": (CLEAN[:-15], 3, "ends before the record"),
    "cut after a record": (CLEAN[:-8], 4, "ends before <rows>"),
    "cut before the root": ("<?xml version='1.0'?>\n", 2, "ends before its root"),
    "crossed tags": (CLEAN.replace("<id>2</id>", "\n<id>2</di>"), 4, "mismatch: id and di"),
    "lost start tag": (CLEAN.replace("<row><id>2", "<id>2"), 3, "</row> stands where <rows> should end"),
    "bare ampersand": (CLEAN.replace("&amp;", "&"), 2, "&amp;"),
    "bare less-than": (CLEAN.replace("&lt;", "\n< "), 3, "&lt;"),
    "zeros between records": (CLEAN.replace(B, "\0" * 9), 3, "control character"),
    "text after the root": (CLEAN + "x", 5, "outside the root"),
    "second root": (CLEAN + "<x/>", 5, "follows the end of the root"),
    "entity": ('<!DOCTYPE rows [<!ENTITY e SYSTEM "job.xml">]>' + CLEAN.replace("Zoë", "&e;"), 1, "DOCTYPE"),
    "deep record": (f"<rows><row>{'<a>' * 50}{'</a>' * 50}</row></rows>", 1, "more than 50 deep"),
    "deep parents": ("<a>" * 101, 1, "more than 100 deep"),
    "many attributes": ("<rows><row " + " ".join(f"a{n}=''" for n in range(2001)) + "/></rows>", 1, "2000 attributes"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_cut_or_damaged_file_is_never_skipped(sharing_yard, name):
    text, line, cause = DAMAGE[name]
    sharing_yard.write("in.xml", text)
    error = read_error(sharing_yard, xml_in(element="row"))
    assert error["class"] == "batch.io"
    assert cause in error["message"] and f"in.xml:{line}:" in error["message"]


def test_the_records_must_be_named_rightly(sharing_yard):
    sharing_yard.write("in.xml", f"<rows><head/>{A}</rows>")
    assert "only <head>, <row>, <id>" in read_error(sharing_yard, xml_in(element="line"))["message"]
    assert "both <head> and <row>" in read_error(sharing_yard, xml_in())["message"]
    assert "the root is <rows>" in read_error(sharing_yard, xml_in(element="row", root="items"))["message"]
    assert read(sharing_yard, xml_in(element="line", allow_empty="true")) == []


@pytest.mark.parametrize("partitions", [None, 5])
def test_a_mended_record_lets_the_step_resume(sharing_yard, partitions):
    records = [f"<p:row><id>{n}</id><!-- <p:row> --></p:row>" for n in range(3000)]
    tags = ["rows", "page"]
    groups = [f"<{tags[n % 2]}>{''.join(records[n : n + 125])}</{tags[n % 2]}>\n" for n in range(0, 3000, 125)]
    text = f"<rows xmlns:p='urn:p'>\n{''.join(groups)}</rows>"
    reader, writer = xml_in(element="row", columns="id:int"), ref("writer", "jsonWriter", file="out.jsonl")
    sharing_yard.write("in.xml", text.replace(">2000<", ">two thousand<"))
    assert copy(sharing_yard, reader, writer, partitions=partitions, size=100, code=1)["error"]["line"] == 18
    if not partitions:
        sharing_yard.write("in.xml", text.removesuffix("</rows>"))
        assert "ends before" in copy(sharing_yard, reader, writer, size=100, code=1)["error"]["message"]
    sharing_yard.write("in.xml", text)
    assert copy(sharing_yard, reader, writer, partitions=partitions, size=100)["metrics"]["readCount"] <= 1300
    assert json_lines(sharing_yard, "out.jsonl") == [{"id": n} for n in range(3000)]


def test_what_is_written_reads_back(sharing_yard):
    names = ["net pay", "1st", "a:b", "", "_x0020_", "größe€", "😀", "a name that is longer than one window is"]
    items = [
        {"null": None, "empty": "", "spaces": " a ", "lines": "\n a\r\n\tb \n", "marks": "<&>]]>'\"é😀" * 9},
        dict.fromkeys(names, "v"),
        {"list": ["a", None, {"b": "c"}], "nested": {"inner": None}},
        "text",
    ]
    copy(sharing_yard, json_in(sharing_yard, *items), xml_out(encoding="utf16"))
    root = ElementTree.parse(sharing_yard.dir / "out.xml").getroot()
    assert [child.text for child in root[0]][1:] == [None, *list(items[0].values())[2:]]
    assert root[0][0].attrib == {f"{{{XSI}}}nil": "true"}
    assert [child.tag for child in root[1]][:2] == ["net_x0020_pay", "_x0031_st"]
    sharing_yard.dir = sharing_yard.write("back/in.xml", (sharing_yard.dir / "out.xml").read_bytes()).parent
    assert read(sharing_yard, xml_in()) == items


def test_the_written_form(sharing_yard):
    items = [{"id": 2**63 - 1, "t": "é"}, {"t": "\x01"}, {"t": "\uffff"}, {"t": "山"}, {"id": 1, "t": [[1], True]}]
    writer = xml_out(root="all", element="one", columns="t, id", encoding="cp1252", trailer='<n is="{count}"/>')
    copy(
        sharing_yard,
        json_in(sharing_yard, *items),
        writer,
        processor("if row.t == 'é' then row.t = {[2] = 'é'} end"),
        skip=True,
    )
    assert (sharing_yard.dir / "out.xml").read_bytes().decode("cp1252") == (
        '<?xml version="1.0" encoding="windows-1252"?>\n<all>\n'
        "<one><t><_x0032_>é</_x0032_></t><id>9223372036854775807</id></one>\n"
        '<one><t><item>1</item></t><t>true</t><id>1</id></one>\n<n is="2"/>\n</all>\n'
    )
    assert [reject[:2] for reject in rejects(sharing_yard)] == [(line, "batch.data.value") for line in (2, 3, 4)]


def test_the_writer_refuses_what_is_not_xml(sharing_yard):
    for properties in ({"element": "a b"}, {"trailer": "<n>{count}"}):
        error = copy(sharing_yard, json_in(sharing_yard), xml_out(**properties), code=1)["error"]
        assert error["class"] == "batch.config" and next(iter(properties)) in error["message"]
    copy(sharing_yard, json_in(sharing_yard), xml_out())
    assert sharing_yard.read("out.xml") == '<?xml version="1.0" encoding="UTF-8"?>\n<items>\n</items>\n'


def test_line_ends_in_cdata_read_as_all_others(sharing_yard):
    sharing_yard.write("in.xml", "<r><e><a>1\r\n2\r3\r</a><b><![CDATA[1\r\n2\r3\r]]></b></e></r>")
    assert read(sharing_yard, xml_in()) == [{"a": "1\n2\n3\n", "b": "1\n2\n3\n"}]


@pytest.mark.parametrize(("element", "ending"), [("e", "</r>more"), ("", "</r>more"), ("", "</other></r>")])
def test_the_last_partition_checks_the_end(sharing_yard, element, ending):
    sharing_yard.write("in.xml", "<r>" + "<e><a>1</a></e>\n" * 3000 + ending)
    assert read_error(sharing_yard, xml_in(element=element), partitions=3, size=1000)["class"] == "batch.io"
