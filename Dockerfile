FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -buildvcs=false \
        -ldflags "-s -w -X landfall/internal/buildinfo.release=${VERSION}" -o /out/landfall ./cmd/landfall \
    && mkdir /out/data

# The server needs no git, no shell and no C library.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/landfall /usr/local/bin/landfall
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
# The database is landfall.db in the working folder, which is also SQLite's only place for temporary files.
WORKDIR /data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/landfall"]
CMD ["serve"]
