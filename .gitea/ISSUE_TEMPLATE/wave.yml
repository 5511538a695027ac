name: Wave
description: One issue's worth of work, for a person or a coding agent, under a contract.
body:
  - type: textarea
    id: objective
    attributes:
      label: Objective
      description: What is true once this has landed. Number the items, and the report follows each one.
      placeholder: Stream answers through the proxy.
    validations:
      required: true
  - type: textarea
    id: scope
    attributes:
      label: Scope
      description: The files, folders, globs or domains that the work may touch, one a line. The real diff is held to it.
      placeholder: |
        - src/proxy/
        - tui/**/*.go
        - domain:runtime-bridge
    validations:
      required: true
  - type: textarea
    id: verification
    attributes:
      label: Verification
      description: How it will be proved, one a line. proof:NAME runs a proof from .landfall.yml; a sentence is attested by a maintainer. Only a small local change may leave this out.
      placeholder: |
        - proof:unit
        - A silent upstream trips the idle timeout
  - type: textarea
    id: evidence
    attributes:
      label: Evidence
      description: What shows that the work is needed, such as a log, a report or a failing test.
  - type: textarea
    id: expected-entities
    attributes:
      label: Expected entities
      description: The types, files or commands that will be new or changed.
  - type: textarea
    id: expected-effects
    attributes:
      label: Expected effects
      description: What a user will notice.
  - type: textarea
    id: non-goals
    attributes:
      label: Non-goals
      description: What the work must leave alone.
  - type: input
    id: after
    attributes:
      label: After
      description: Issues that must close first.
      placeholder: "#12, #15"
  - type: input
    id: base
    attributes:
      label: Base
      description: The branch to build on, if it is not the default branch.
  - type: input
    id: difficulty
    attributes:
      label: Difficulty
      description: A key of waves.difficulty in .landfall.yml. It picks the routes.
