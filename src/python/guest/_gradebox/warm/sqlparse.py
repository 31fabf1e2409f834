"""sqlparse: splitting, parsing and tidying statements."""

import sqlparse

_SCRIPT = """
WITH recent AS (SELECT * FROM visits WHERE day >= '2024-01-01') -- this year
select p.name, count(distinct r.id) as n, case when p.age > 17 then 1 else 0.5 end
from people p left join recent r on r.person = p.id
where p.city in ('Oslo', "Lima") and p.age between 1 and 99 group by p.name having n > 1 order by 2 desc limit 5;
INSERT INTO people (name, age) VALUES ('Ann', 3); UPDATE people SET age = age + 1; /* done */ DROP TABLE visits
"""


def exercise() -> None:
    sqlparse.split(_SCRIPT)
    for statement in sqlparse.parse(_SCRIPT):
        statement.get_type(), [token.normalized for token in statement.flatten() if token.is_keyword]
        [token.get_real_name() for token in statement.tokens if isinstance(token, sqlparse.sql.Identifier)]
    sqlparse.format(_SCRIPT, keyword_case="upper", identifier_case="lower", strip_comments=True, reindent=True)
    sqlparse.format(_SCRIPT, strip_whitespace=True, use_space_around_operators=True)
