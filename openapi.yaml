paths:
  /v1/jobs:
    post:
      parameters:
      - name: Prefer
        in: header
        description: '`wait=N` holds the answer for up to N seconds, until the job
          ends.'
        schema:
          type: string
        example: wait=30
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        '200':
          description: The job ended within the wait.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '202':
          description: The job is stored, and will reach a final state.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          $ref: '#/components/responses/Problem'
      summary: Submit a job
      tags:
      - jobs
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
              - title: spectral
                description: Labels and an embedding, from the eigenvectors of a graph
                  Laplacian.
                type: object
                properties:
                  method:
                    const: spectral
                  kind:
                    type: string
                    enum:
                    - table
                    - distances
                    - similarities
                    - kernel
                    - edges
                    default: table
                  data:
                    description: 'Records, lists, {"columns", "data"}, or {"job":
                      id} to reuse an input.'
                    type:
                    - array
                    - object
                    items:
                      type:
                      - object
                      - array
                  options:
                    $ref: '#/components/schemas/SpectralOptions'
                required:
                - data
                additionalProperties: false
              - title: correlation
                description: The labels that least contradict pairwise evidence, and
                  their cost.
                type: object
                properties:
                  method:
                    const: correlation
                  kind:
                    type: string
                    enum:
                    - edges
                    - similarities
                    - table
                    - distances
                    default: edges
                  data:
                    description: 'Records, lists, {"columns", "data"}, or {"job":
                      id} to reuse an input.'
                    type:
                    - array
                    - object
                    items:
                      type:
                      - object
                      - array
                  options:
                    $ref: '#/components/schemas/CorrelationOptions'
                required:
                - method
                - data
                additionalProperties: false
              - title: consensus
                description: The labels that agree most with several clusterings,
                  and each item's agreement.
                type: object
                properties:
                  method:
                    const: consensus
                  kind:
                    type: string
                    enum:
                    - labelings
                    - table
                    default: labelings
                  data:
                    description: 'Records, lists, {"columns", "data"}, or {"job":
                      id} to reuse an input.'
                    type:
                    - array
                    - object
                    items:
                      type:
                      - object
                      - array
                  options:
                    $ref: '#/components/schemas/ConsensusOptions'
                required:
                - method
                - data
                additionalProperties: false
              - title: embedding
                description: 'Coordinates only: an eigenmap, commute times, or a kernel''s
                  Euclidean embedding.'
                type: object
                properties:
                  method:
                    const: embedding
                  kind:
                    type: string
                    enum:
                    - table
                    - distances
                    - similarities
                    - kernel
                    - edges
                    default: table
                  data:
                    description: 'Records, lists, {"columns", "data"}, or {"job":
                      id} to reuse an input.'
                    type:
                    - array
                    - object
                    items:
                      type:
                      - object
                      - array
                  options:
                    $ref: '#/components/schemas/EmbeddingOptions'
                required:
                - method
                - data
                additionalProperties: false
              - title: distances
                description: The pairwise matrix, as distances or a kernel, and whether
                  it is of negative type.
                type: object
                properties:
                  method:
                    const: distances
                  kind:
                    type: string
                    enum:
                    - table
                    - distances
                    - kernel
                    - edges
                    default: table
                  data:
                    description: 'Records, lists, {"columns", "data"}, or {"job":
                      id} to reuse an input.'
                    type:
                    - array
                    - object
                    items:
                      type:
                      - object
                      - array
                  options:
                    $ref: '#/components/schemas/DistancesOptions'
                required:
                - method
                - data
                additionalProperties: false
            example:
              data:
              - age: 23
                plan: free
              - age: 25
                plan: free
              - age: 41
                plan: pro
              - age: 44
                plan: pro
              options:
                n_clusters: 2
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: string
                  format: binary
                method:
                  type: string
                  enum:
                  - spectral
                  - correlation
                  - consensus
                  - embedding
                  - distances
                kind:
                  type: string
                  enum:
                  - table
                  - distances
                  - similarities
                  - kernel
                  - edges
                  - labelings
                options:
                  type: string
                  description: The options as JSON text.
              required:
              - file
    get:
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 500
        required: false
      - in: query
        name: cursor
        schema:
          type:
          - integer
          - 'null'
          default: null
          minimum: 1
          maximum: 9007199254740992
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobPage'
        default:
          $ref: '#/components/responses/Problem'
      summary: List your jobs, newest first
      tags:
      - jobs
  /v1/jobs/{job_id}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          $ref: '#/components/responses/Problem'
      summary: Follow a job
      tags:
      - jobs
      parameters:
      - name: Prefer
        in: header
        description: '`wait=N` holds the answer for up to N seconds, until the job
          ends.'
        schema:
          type: string
        example: wait=30
    parameters:
    - in: path
      name: job_id
      required: true
      schema:
        type: string
        minLength: 1
    delete:
      responses:
        '204':
          description: No Content
        default:
          $ref: '#/components/responses/Problem'
      summary: Stop a job, and erase its input and output
      tags:
      - jobs
  /v1/jobs/{job_id}/cancel:
    post:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        default:
          $ref: '#/components/responses/Problem'
      summary: Stop a job
      tags:
      - jobs
    parameters:
    - in: path
      name: job_id
      required: true
      schema:
        type: string
        minLength: 1
  /v1/jobs/{job_id}/result:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Result'
        default:
          $ref: '#/components/responses/Problem'
      summary: The clusters, how each column was read, and any warnings
      tags:
      - outputs
    parameters:
    - in: path
      name: job_id
      required: true
      schema:
        type: string
        minLength: 1
  /v1/jobs/{job_id}/labels:
    get:
      parameters:
      - in: query
        name: format
        schema:
          type: string
          enum:
          - json
          - csv
          - parquet
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Labels'
            text/csv:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
        default:
          $ref: '#/components/responses/Problem'
      summary: A label for each input row or node, in input order
      tags:
      - outputs
    parameters:
    - in: path
      name: job_id
      required: true
      schema:
        type: string
        minLength: 1
  /v1/jobs/{job_id}/embedding:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Embedding'
        default:
          $ref: '#/components/responses/Problem'
      summary: The coordinates of each row or node
      tags:
      - outputs
    parameters:
    - in: path
      name: job_id
      required: true
      schema:
        type: string
        minLength: 1
  /v1/jobs/{job_id}/matrix:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Matrix'
        default:
          $ref: '#/components/responses/Problem'
      summary: The pairwise matrix of a `distances` job
      tags:
      - outputs
    parameters:
    - in: path
      name: job_id
      required: true
      schema:
        type: string
        minLength: 1
  /healthz:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        default:
          $ref: '#/components/responses/Problem'
      summary: This process answers
      tags:
      - health
  /readyz:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        default:
          $ref: '#/components/responses/Problem'
      summary: Redis answers, and each queue has a worker
      tags:
      - health
info:
  title: Fiedler
  version: 0.1.0
tags:
- name: jobs
  description: Submit and follow jobs.
- name: outputs
  description: Fetch what a job made.
- name: models
  description: Label new rows.
- name: pages
  description: Pages for people.
- name: health
  description: Is the service up?
openapi: 3.1.0
components:
  schemas:
    Problem:
      type: object
      properties:
        title:
          type: string
        status:
          type: integer
        code:
          type: string
          description: A stable name for the cause.
        detail:
          type: string
      required:
      - detail
      - status
      additionalProperties: false
    PaginationMetadata:
      type: object
      properties:
        total:
          type: integer
          description: Total number of items.
        total_pages:
          type: integer
          description: Total number of pages.
        first_page:
          type: integer
          description: First available page number.
        last_page:
          type: integer
          description: Last available page number.
        page:
          type: integer
          description: Current page number.
        previous_page:
          type: integer
          description: Previous page number.
        next_page:
          type: integer
          description: Next page number.
      additionalProperties: false
    SpectralOptions:
      type: object
      properties:
        seed:
          type:
          - integer
          - 'null'
          default: 0
          minimum: 0
          maximum: 9223372036854775807
          description: The same seed gives the same answer.
        id_column:
          type:
          - string
          - 'null'
          description: The column that names each row. Without one, ids count rows
            from 0.
        column_types:
          type:
          - object
          - 'null'
          description: Types that override inference.
          additionalProperties:
            type: string
            enum:
            - numeric
            - categorical
            - ordinal
            - datetime
            - ignore
        level_order:
          type:
          - object
          - 'null'
          description: The levels of each ordinal column, lowest first.
          additionalProperties:
            type: array
            items:
              type: string
        distance:
          type:
          - string
          - 'null'
          default: auto
          enum:
          - auto
          - association
          - null
          description: How rows are compared.
        categorical_weight:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.0
          description: The share of the distance given to the categorical columns;
            0.25 unless given.
        scale_blocks:
          type:
          - boolean
          - 'null'
          default: true
          description: Divide the numeric and the categorical distance by their means
            before combining them.
        interaction:
          type:
          - boolean
          - 'null'
          default: true
          description: Also set levels apart by how well the numeric columns separate
            them.
        prop_nn:
          type:
          - number
          - 'null'
          default: 0.1
          minimum: 0.0
          maximum: 1.0
          description: The share of two levels' rows that vote in the interaction.
        interaction_rule:
          type:
          - string
          - 'null'
          default: prior_corrected
          enum:
          - prior_corrected
          - posterior
          - null
          description: Whether the interaction's vote allows for the sizes of the
            two levels.
        bandwidth:
          default: auto
          description: 'The width of the Gaussian affinity: a rule, or sigma itself.'
          anyOf:
          - type: string
            enum:
            - auto
            - self_tuning
            - neighbour_20
            - median
          - type: number
            minimum: 0.0
          - type: 'null'
        graph:
          type:
          - string
          - 'null'
          default: auto
          enum:
          - auto
          - dense
          - neighbours
          - landmarks
          - null
          description: 'Which pairs get an affinity: all, nearest neighbours, or rows
            and landmarks.'
        n_neighbours:
          type:
          - integer
          - 'null'
          default: 10
          minimum: 1
          maximum: 1000
          description: Neighbours linked to each row.
        n_landmarks:
          type:
          - integer
          - 'null'
          default: 1000
          minimum: 10
          maximum: 5000
          description: Landmarks that stand for the rows.
        laplacian:
          type:
          - string
          - 'null'
          default: symmetric
          enum:
          - symmetric
          - random_walk
          - unnormalised
          - null
          description: The graph Laplacian.
        n_clusters:
          default: auto
          description: The number of clusters, or 'auto' to find it.
          anyOf:
          - type: string
            enum:
            - auto
          - type: integer
            minimum: 1
          - type: 'null'
        assign:
          type:
          - string
          - 'null'
          default: kmeans
          enum:
          - kmeans
          - sign
          - null
          description: The clusterer that follows the embedding.
      additionalProperties: false
    CorrelationOptions:
      type: object
      properties:
        seed:
          type:
          - integer
          - 'null'
          default: 0
          minimum: 0
          maximum: 9223372036854775807
          description: The same seed gives the same answer.
        id_column:
          type:
          - string
          - 'null'
          description: The column that names each row. Without one, ids count rows
            from 0.
        column_types:
          type:
          - object
          - 'null'
          description: Types that override inference.
          additionalProperties:
            type: string
            enum:
            - numeric
            - categorical
            - ordinal
            - datetime
            - ignore
        level_order:
          type:
          - object
          - 'null'
          description: The levels of each ordinal column, lowest first.
          additionalProperties:
            type: array
            items:
              type: string
        distance:
          type:
          - string
          - 'null'
          default: auto
          enum:
          - auto
          - association
          - null
          description: How rows are compared.
        categorical_weight:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.0
          description: The share of the distance given to the categorical columns;
            0.25 unless given.
        scale_blocks:
          type:
          - boolean
          - 'null'
          default: true
          description: Divide the numeric and the categorical distance by their means
            before combining them.
        interaction:
          type:
          - boolean
          - 'null'
          default: true
          description: Also set levels apart by how well the numeric columns separate
            them.
        prop_nn:
          type:
          - number
          - 'null'
          default: 0.1
          minimum: 0.0
          maximum: 1.0
          description: The share of two levels' rows that vote in the interaction.
        interaction_rule:
          type:
          - string
          - 'null'
          default: prior_corrected
          enum:
          - prior_corrected
          - posterior
          - null
          description: Whether the interaction's vote allows for the sizes of the
            two levels.
      additionalProperties: false
    ConsensusOptions:
      type: object
      properties:
        seed:
          type:
          - integer
          - 'null'
          default: 0
          minimum: 0
          maximum: 9223372036854775807
          description: The same seed gives the same answer.
        id_column:
          type:
          - string
          - 'null'
          description: The column that names each row. Without one, ids count rows
            from 0.
        column_types:
          type:
          - object
          - 'null'
          description: Types that override inference.
          additionalProperties:
            type: string
            enum:
            - numeric
            - categorical
            - ordinal
            - datetime
            - ignore
        level_order:
          type:
          - object
          - 'null'
          description: The levels of each ordinal column, lowest first.
          additionalProperties:
            type: array
            items:
              type: string
        distance:
          type:
          - string
          - 'null'
          default: auto
          enum:
          - auto
          - association
          - null
          description: How rows are compared.
        categorical_weight:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.0
          description: The share of the distance given to the categorical columns;
            0.25 unless given.
        scale_blocks:
          type:
          - boolean
          - 'null'
          default: true
          description: Divide the numeric and the categorical distance by their means
            before combining them.
        interaction:
          type:
          - boolean
          - 'null'
          default: true
          description: Also set levels apart by how well the numeric columns separate
            them.
        prop_nn:
          type:
          - number
          - 'null'
          default: 0.1
          minimum: 0.0
          maximum: 1.0
          description: The share of two levels' rows that vote in the interaction.
        interaction_rule:
          type:
          - string
          - 'null'
          default: prior_corrected
          enum:
          - prior_corrected
          - posterior
          - null
          description: Whether the interaction's vote allows for the sizes of the
            two levels.
      additionalProperties: false
    EmbeddingOptions:
      type: object
      properties:
        seed:
          type:
          - integer
          - 'null'
          default: 0
          minimum: 0
          maximum: 9223372036854775807
          description: The same seed gives the same answer.
        id_column:
          type:
          - string
          - 'null'
          description: The column that names each row. Without one, ids count rows
            from 0.
        column_types:
          type:
          - object
          - 'null'
          description: Types that override inference.
          additionalProperties:
            type: string
            enum:
            - numeric
            - categorical
            - ordinal
            - datetime
            - ignore
        level_order:
          type:
          - object
          - 'null'
          description: The levels of each ordinal column, lowest first.
          additionalProperties:
            type: array
            items:
              type: string
        distance:
          type:
          - string
          - 'null'
          default: auto
          enum:
          - auto
          - association
          - null
          description: How rows are compared.
        categorical_weight:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.0
          description: The share of the distance given to the categorical columns;
            0.25 unless given.
        scale_blocks:
          type:
          - boolean
          - 'null'
          default: true
          description: Divide the numeric and the categorical distance by their means
            before combining them.
        interaction:
          type:
          - boolean
          - 'null'
          default: true
          description: Also set levels apart by how well the numeric columns separate
            them.
        prop_nn:
          type:
          - number
          - 'null'
          default: 0.1
          minimum: 0.0
          maximum: 1.0
          description: The share of two levels' rows that vote in the interaction.
        interaction_rule:
          type:
          - string
          - 'null'
          default: prior_corrected
          enum:
          - prior_corrected
          - posterior
          - null
          description: Whether the interaction's vote allows for the sizes of the
            two levels.
        bandwidth:
          default: auto
          description: 'The width of the Gaussian affinity: a rule, or sigma itself.'
          anyOf:
          - type: string
            enum:
            - auto
            - self_tuning
            - neighbour_20
            - median
          - type: number
            minimum: 0.0
          - type: 'null'
        graph:
          type:
          - string
          - 'null'
          default: auto
          enum:
          - auto
          - dense
          - neighbours
          - landmarks
          - null
          description: 'Which pairs get an affinity: all, nearest neighbours, or rows
            and landmarks.'
        n_neighbours:
          type:
          - integer
          - 'null'
          default: 10
          minimum: 1
          maximum: 1000
          description: Neighbours linked to each row.
        n_landmarks:
          type:
          - integer
          - 'null'
          default: 1000
          minimum: 10
          maximum: 5000
          description: Landmarks that stand for the rows.
        laplacian:
          type:
          - string
          - 'null'
          default: symmetric
          enum:
          - symmetric
          - random_walk
          - unnormalised
          - null
          description: The graph Laplacian.
      additionalProperties: false
    DistancesOptions:
      type: object
      properties:
        seed:
          type:
          - integer
          - 'null'
          default: 0
          minimum: 0
          maximum: 9223372036854775807
          description: The same seed gives the same answer.
        id_column:
          type:
          - string
          - 'null'
          description: The column that names each row. Without one, ids count rows
            from 0.
        column_types:
          type:
          - object
          - 'null'
          description: Types that override inference.
          additionalProperties:
            type: string
            enum:
            - numeric
            - categorical
            - ordinal
            - datetime
            - ignore
        level_order:
          type:
          - object
          - 'null'
          description: The levels of each ordinal column, lowest first.
          additionalProperties:
            type: array
            items:
              type: string
        distance:
          type:
          - string
          - 'null'
          default: auto
          enum:
          - auto
          - association
          - null
          description: How rows are compared.
        categorical_weight:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.0
          description: The share of the distance given to the categorical columns;
            0.25 unless given.
        scale_blocks:
          type:
          - boolean
          - 'null'
          default: true
          description: Divide the numeric and the categorical distance by their means
            before combining them.
        interaction:
          type:
          - boolean
          - 'null'
          default: true
          description: Also set levels apart by how well the numeric columns separate
            them.
        prop_nn:
          type:
          - number
          - 'null'
          default: 0.1
          minimum: 0.0
          maximum: 1.0
          description: The share of two levels' rows that vote in the interaction.
        interaction_rule:
          type:
          - string
          - 'null'
          default: prior_corrected
          enum:
          - prior_corrected
          - posterior
          - null
          description: Whether the interaction's vote allows for the sizes of the
            two levels.
      additionalProperties: false
    Job:
      type: object
      properties:
        id:
          type: string
        status:
          type: string
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
        stage:
          type: string
        progress:
          type: number
          minimum: 0.0
          maximum: 1.0
        method:
          type: string
        kind:
          type: string
        attempt:
          type: integer
        created_at:
          type: string
          format: date-time
        started_at:
          type:
          - string
          - 'null'
          format: date-time
        finished_at:
          type:
          - string
          - 'null'
          format: date-time
        expires_at:
          type: string
          format: date-time
        error:
          anyOf:
          - $ref: '#/components/schemas/Problem'
          - type: 'null'
        links:
          readOnly: true
          type: object
          additionalProperties:
            type: string
      required:
      - id
      - progress
      - stage
      - status
      additionalProperties: false
    JobPage:
      type: object
      properties:
        jobs:
          type: array
          items:
            $ref: '#/components/schemas/Job'
        next_cursor:
          type:
          - string
          - 'null'
      required:
      - jobs
      additionalProperties: false
    Cluster:
      type: object
      properties:
        label:
          type: integer
        size:
          type: integer
      required:
      - label
      - size
      additionalProperties: true
    Column:
      type: object
      properties:
        name:
          type: string
        type:
          type: string
        declared:
          type: boolean
        missing:
          type: integer
        n_levels:
          type: integer
        left_out:
          type: string
          description: Why the column is not a feature.
      required:
      - name
      - type
      additionalProperties: true
    Warning:
      type: object
      properties:
        code:
          type: string
        message:
          type: string
      required:
      - code
      - message
      additionalProperties: false
    Result:
      type: object
      properties:
        format:
          type: integer
        method:
          type: string
        kind:
          type: string
        n_rows:
          type: integer
        n_clusters:
          type: integer
        clusters:
          type: array
          items:
            $ref: '#/components/schemas/Cluster'
        columns:
          type: array
          items:
            $ref: '#/components/schemas/Column'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Warning'
        options:
          type: object
          additionalProperties: {}
        timings:
          type: object
          description: Seconds by stage.
          additionalProperties:
            type: number
      required:
      - format
      - kind
      - method
      - n_rows
      - options
      - warnings
      additionalProperties: true
    Labels:
      type: object
      properties:
        ids:
          type: array
          items: {}
        labels:
          type: array
          items:
            type: integer
      required:
      - ids
      - labels
      additionalProperties: true
    Embedding:
      type: object
      properties:
        ids:
          type: array
          items: {}
        embedding:
          type: array
          items:
            type: array
            items:
              type: number
      required:
      - embedding
      - ids
      additionalProperties: true
    Matrix:
      type: object
      properties:
        ids:
          type: array
          items: {}
        matrix:
          type: array
          items:
            type: array
            items:
              type:
              - number
              - 'null'
      required:
      - ids
      - matrix
      additionalProperties: true
    Health:
      type: object
      properties:
        status:
          type: string
      required:
      - status
      additionalProperties: false
  responses:
    UNPROCESSABLE_CONTENT:
      description: A problem that names the cause.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    Problem:
      description: A problem that names the cause.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
