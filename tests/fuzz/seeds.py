"""seeds.py TARGET FOLDER: writes a target's first inputs to FOLDER/corpus, and its words to FOLDER/words."""

import gzip
import re
import struct
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def csv():
    properties = [
        "",
        "columns=n:int, t&comment=#",
        "columns=n:decimal, t:date(%d.%m.%Y)&delimiter=;&decimal-separator=,&null=NA",
        "header=false&columns=n:float, t:bool&quote=none&trim=false",
        "delimiter=whitespace&skip-lines=1&skip-last-lines=2",
        "start=1&end=5",
        "delimiter=§&quote='&encoding=cp1252",
    ]
    text = 'n,t\r\n1,"a\n2,""b"""\n\n#c,"\n3, Zoë \r4,5" bolt\n,\n1,5;01.02.2027\n6 §x\n'
    for line in properties:
        for encoding in "utf-8", "utf-16":
            yield line.encode() + b"\n\2\0" + text.encode(encoding)
    yield b"\n\2\0" + gzip.compress(text.encode(), mtime=0)
    yield b"\n\3\7n,t\n1," + b"long " * 60 + b"\n"


def json():
    records = ['{"n":1,"t":"a\\"]}"}', '{"T":[1e3,{"n":null}],\r\n"n":"2.0"}', '[3,"\\ud83d\\ude00"]', "true"]
    array = f"[{', '.join(records)}]"
    for line in "", "columns=n:int, t&null=NA":
        for text in "\n".join(records), "".join(records), array:
            yield f"{line}\n\2\0{text}\n".encode()
    yield f'element=a.b\n\2\0{{"n":1,"a":{{"b":{array},"c":[]}}}}'.encode()


def xml():
    records = '<r n="1"><t>a &amp; &#10;</t><t><![CDATA[<r>]]></t></r>\r\n<p:r><n x:nil="true"/><t_x0020_/></p:r><r/>'
    head = '<?xml version="1.0" encoding="cp1252"?><!DOCTYPE a SYSTEM "a"><!-- é -->'
    for line in "", "element=r", "element=r&columns=n:int, t":
        for text in f"<a>{records}</a>", f"{head}<a><b>{records}</b><a>{records}</a></a>":
            yield f"{line}\n\2\0{text}\n".encode()


def decimal():
    texts = ["-1,234.50", "9" * 38, "0." + "1" * 38, "1e-320", "(7)", "true", "NaN", "2027-01-02T07:04:17.12+01:00"]
    for text in texts:
        yield f"\0\2{text}\n0.27\n".encode()
    yield b"\3\0 2 Jan 27 7:04:17.5 PM +0100\n3\n%e %b %y %I:%M:%S.%f %p %z"


def substitution():
    template = "a#{jobParameters['p']}?:#{jobProperties['a']};#{jobParameters['s']}#{systemProperties['E']}"
    jobs = [path.read_text() for path in sorted(ROOT.glob("examples/*/*.xml"))]
    jobs.append("""<job id='j' version='2.0'><split id='x' next='d'><flow id='f'><step id='s'><batchlet ref='b'/>
        <partition><plan partitions='2'><properties partition='1'><property name='a' value="#{jobParameters['s']}"/>
        </properties></plan></partition></step></flow></split><decision id='d' ref='r'><stop on='*' restart='x'/>
        </decision></job>""")
    for job in jobs:
        yield f"3\n{template}\n{job}".encode()


def checkpoint():
    def words(*numbers):
        return struct.pack(f"<{len(numbers)}Q", *numbers)

    def field(number, content):
        return bytes([number << 3 | 2, len(content)]) + content

    text, amount = b"\x08\x07" + field(5, b"name"), b"\x08\x04\x10\x02\x18\x00\x21" + words(150)
    table = b"\x08\x0a" + field(6, text) + field(6, amount)
    yield b"\0\x08\x0b" + field(6, table) + field(7, b"name")
    yield b"\1" + words(1, 0, 4, 1, 4) + b"n\0t\0" + words(7, 100, 0, 9)
    scopes = b"".join(field(number, b"") for number in (2, 3, 5, 6))
    metrics = b"".join(bytes([number << 3, 1]) for number in range(1, 9))
    head = b"\x08\x01\x10\x01\x18\x01\x21" + words(0)
    yield b"\2" + head + field(5, table) + field(7, scopes) + field(8, metrics) + b"\x50\x00"
    for part in range(3):
        yield bytes([3, part, part]) + bytes(200)


def messages():
    """Each job meets one mishap at each point, goes on as far as it can, and is restarted."""
    state, error, damaged = 4, 22, 30  # twice the index of a report's field
    failed = [0, 0, 1, state, 3, 0]
    lost = [0, 0, 1, state, 4, 0]
    recompute = [0, 0, 2, error, 0, damaged, 0, 0, 0]
    stop, abandon, restart = ([4, verb, 1, 0] for verb in (2, 3, 0))
    silence, takeover = [6, 2], [7]
    mishaps = [failed, lost, recompute, stop, stop + abandon, silence, silence * 2 + [6, 3], takeover]
    for job in range(4):
        for events in range(12):
            for number, mishap in enumerate(mishaps):
                start = [job, number, events + number // 3, 0, 0] + [0] * 4 * events
                yield bytes(start + mishap + [3, 0] + [0] * 48 + restart + [0] * 48)


# The words that a target's code compares its input with are the short strings in these sources.
SOURCES = {
    "csv": ["worker/artifacts/csv/reader_*.c", "worker/artifacts/columns.c"],
    "json": ["worker/artifacts/json/*.c", "worker/artifacts/columns.c"],
    "xml": ["worker/artifacts/xml/*.c", "worker/artifacts/columns.c"],
    "decimal": ["common/*_parse.c"],
    "substitution": ["jsl/grammar.c", "jsl/template.c", "jsl/scope.c", "jsl/settings.c"],
    "checkpoint": [],
    "messages": [],
}


def main(target, folder):
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(globals()[target]()):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    code = "".join(path.read_text() for pattern in SOURCES[target] for path in ROOT.glob(pattern))
    words = {'"\\x0a"', *re.findall(r'"[\w.#{}\[\]\'?:%-]{2,30}"', code, re.ASCII)}
    (folder / "words").write_text("\n".join(sorted(words)) + "\n")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
