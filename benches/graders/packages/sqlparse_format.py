from typing import Any


def grade(sample: dict[str, Any], item: dict[str, Any]) -> float:
    import sqlparse

    said = "select id from orders where number = {order_number} and kind = '{issue_type}'"
    wanted = "SELECT id FROM orders WHERE number = {order_number} AND kind = '{issue_type}'"
    queries = said.format_map(sample["output_json"]), wanted.format_map(item["expected"])
    return float(len({sqlparse.format(query, keyword_case="upper", strip_comments=True) for query in queries}) == 1)
