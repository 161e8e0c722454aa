"""What a heading says of the line that it names: that it holds ids, or sums."""

import re

_THINGS = (
    "access|account|attribute|basket|benutzer|berechtigung|cell|code|col|column|customer|doc|"
    "document|dst|edge|employee|entitlement|factor|feature|from|gene|group|id|identity|index|"
    "invoice|item|key|label|member|movie|name|no|node|number|object|order|patient|perm|permission|"
    "person|principal|privilege|product|recht|resource|right|role|rolle|row|sample|site|sku|"
    "source|species|src|subject|tag|target|term|tid|to|transaction|uid|user|value|word"
)
_HEADING = re.compile(
    rf"(?i:(?:(?:{_THINGS})s?[\s_.\-]*){{1,3}})"  # user, Role Name, item_ids
    r"|.+[\s_](?i:id|name)|.*[a-z](?:Id|ID|Name)"  # badge_id, SamAccountName
)
_TOTAL = re.compile(
    r"((grand|sub|row|column)[\s_.\-]?)?(totals?|sums?)|total[\s_](of .+|count|\w+s|\(.*\))"
    r"|all|summe|gesamt(summe|ergebnis)?|totale|totaal|\N{GREEK SMALL LETTER SIGMA}",
    re.IGNORECASE,
)


def is_heading(text: str) -> bool:
    """Whether `text` is a usual name for a column of ids, such as "user" or "Role ID"."""
    return len(text) < 50 and bool(_HEADING.fullmatch(text.lstrip("#")))


def are_headings(row: str, column: str) -> bool:
    """Whether two fields are usual headings. In second place, "login" is rather a permission."""
    return row != column and (is_heading(row) or row.lower() == "login") and is_heading(column)


def is_total(label: object) -> bool:
    """Whether `label` is a usual name for a line of sums, such as "Total" or pandas' "All"."""
    return isinstance(label, str) and bool(_TOTAL.fullmatch(label.strip(" :")))
