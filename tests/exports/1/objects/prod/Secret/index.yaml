{"apiVersion": "v1", "data": {"value": "AAAA"}, "kind": "Secret", "metadata": {"name": "index", "namespace": "prod"}}
