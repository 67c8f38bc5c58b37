BUF ?= go run github.com/bufbuild/buf/cmd/buf@v1.75.0
PYTHON ?= python3
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DIST ?= dist
STUBS ?= examples/python/generated

COMMANDS := ./cmd/conjecture ./services/dfa/cmd/conjecture-dfa ./services/pattern/cmd/conjecture-pattern
# gRPC's unused debug pages would keep the linker from dropping dead code: 5 MiB of each process.
TAGS := grpcnotrace
# The schemas as last generated. No change may break a client of them.
SCHEMAS := proto/schemas.binpb

.PHONY: build install test race lint generate dist wheel python node clean

build: ## the three commands, in bin/
	CGO_ENABLED=0 go build -tags $(TAGS) -o bin/ $(COMMANDS)

install:
	CGO_ENABLED=0 go install -tags $(TAGS) $(COMMANDS)

test: ## of every module in go.work
	go test work

race:
	go test -race -short -timeout 30m ./...

lint: ## needs golangci-lint
	go vet -tags faults,system work
	for fit in services/*/internal/*/fit/main.go; do go vet $$fit || exit 1; done
	golangci-lint run --build-tags faults,system ./... ./bench/... ./examples/... ./tools/...
	$(BUF) lint
	$(BUF) format --diff --exit-code
	$(BUF) breaking --against $(SCHEMAS)

generate: ## after a change to a .proto file
	$(BUF) breaking --against $(SCHEMAS)
	$(BUF) generate
	$(BUF) build --exclude-source-info --output $(SCHEMAS)

dist: ## an archive for each of PLATFORMS, in DIST
	go run ./tools/dist -tags $(TAGS) -version '$(VERSION)' -platforms '$(PLATFORMS)' -output '$(DIST)' $(COMMANDS)

wheel: ## the Python package for each of PLATFORMS, in DIST; needs build, hatchling and grpcio-tools
	for platform in $(PLATFORMS); do \
		CONJECTURE_PLATFORM=$$platform CONJECTURE_VERSION='$(VERSION)' \
			$(PYTHON) -m build --wheel --no-isolation --outdir '$(DIST)' || exit 1; \
	done

python: ## the bare Python stubs, in STUBS; needs grpcio-tools
	mkdir -p $(STUBS)
	$(PYTHON) -m grpc_tools.protoc -I proto $(addsuffix _out=$(STUBS),--python --pyi --grpc_python) \
		$(wildcard proto/conjecture/*/v1/*.proto)

node: ## the Node example, with its generated types; needs npm
	cd examples/node && npm ci --ignore-scripts --no-audit --no-fund && npm run build

clean:
	rm -rf bin dist examples/python/generated client/python/conjecture/*/v1 examples/node/generated examples/node/build
