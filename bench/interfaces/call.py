"""Time one call from Python: call.py ADDRESS /SERVICE/METHOD FILE.

FILE holds the requests, each after its length. The time covers serialising them, and parsing every response.
"""

import io
import sys
import time

import grpc
from google.protobuf import message_factory, proto

from conjecture.dfa.v1 import service_pb2 as dfa
from conjecture.pattern.v1 import service_pb2 as pattern


def main(address: str, path: str, file: str) -> None:
    _, service, name = path.split("/")
    services = [*dfa.DESCRIPTOR.services_by_name.values(), *pattern.DESCRIPTOR.services_by_name.values()]
    method = next(s for s in services if s.full_name == service).methods_by_name[name]
    request_type = message_factory.GetMessageClass(method.input_type)
    response_type = message_factory.GetMessageClass(method.output_type)
    with open(file, "rb") as data:
        stream = io.BytesIO(data.read())
    requests = list(iter(lambda: proto.parse_length_prefixed(request_type, stream), None))

    with grpc.insecure_channel(address) as channel:
        grpc.channel_ready_future(channel).result()
        call = channel.stream_stream(path, request_type.SerializeToString, response_type.FromString)
        start = time.perf_counter()
        for _ in call(iter(requests)):
            pass
        print(f"{time.perf_counter() - start:f}s")


if __name__ == "__main__":
    main(*sys.argv[1:])
