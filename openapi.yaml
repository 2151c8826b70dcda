servers:
- url: .
security:
- key: []
- {}
paths:
  /v1/jobs:
    post:
      parameters:
      - in: query
        name: validate_only
        description: Answer with how the input would be read.
        schema:
          type: boolean
          default: false
        required: false
      - name: Prefer
        in: header
        description: '`wait=N` holds the answer for up to N seconds, until the job
          ends.'
        schema:
          type: string
        example: wait=30
      - name: Idempotency-Key
        in: header
        description: A retry with the same key and body gives the same job, until
          that is erased.
        schema:
          type: string
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        '200':
          description: The job ended within the wait; or, for validate_only, how the
            input is read.
          content:
            application/json:
              schema:
                anyOf:
                - $ref: '#/components/schemas/Job'
                - $ref: '#/components/schemas/Preview'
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
                    x-default: table
                  data:
                    description: 'Records, lists, {"columns", "data"}, or {"job":
                      id} to reuse an input.'
                    anyOf:
                    - type: array
                      items:
                        anyOf:
                        - type: object
                        - type: array
                          items: {}
                    - type: object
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
                    x-default: edges
                  data:
                    description: 'Records, lists, {"columns", "data"}, or {"job":
                      id} to reuse an input.'
                    anyOf:
                    - type: array
                      items:
                        anyOf:
                        - type: object
                        - type: array
                          items: {}
                    - type: object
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
                    x-default: labelings
                  data:
                    description: 'Records, lists, {"columns", "data"}, or {"job":
                      id} to reuse an input.'
                    anyOf:
                    - type: array
                      items:
                        anyOf:
                        - type: object
                        - type: array
                          items: {}
                    - type: object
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
                    x-default: table
                  data:
                    description: 'Records, lists, {"columns", "data"}, or {"job":
                      id} to reuse an input.'
                    anyOf:
                    - type: array
                      items:
                        anyOf:
                        - type: object
                        - type: array
                          items: {}
                    - type: object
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
                    x-default: table
                  data:
                    description: 'Records, lists, {"columns", "data"}, or {"job":
                      id} to reuse an input.'
                    anyOf:
                    - type: array
                      items:
                        anyOf:
                        - type: object
                        - type: array
                          items: {}
                    - type: object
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
              title: Upload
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
                  example: spectral
                kind:
                  type: string
                  enum:
                  - table
                  - distances
                  - similarities
                  - kernel
                  - edges
                  - labelings
                  example: table
                options:
                  type: string
                  description: The options as JSON text.
                  example: '{}'
              required:
              - file
      operationId: submit_job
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
        description: The last page's `next_cursor`.
        schema:
          type:
          - string
          - 'null'
          default: null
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
      operationId: list_jobs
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
      operationId: get_job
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
      operationId: delete_job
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
      operationId: cancel_job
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
      operationId: get_result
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
      operationId: get_labels
    parameters:
    - in: path
      name: job_id
      required: true
      schema:
        type: string
        minLength: 1
  /v1/jobs/{job_id}/embedding:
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
          - npy
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Embedding'
            text/csv:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
            application/x-npy:
              schema:
                type: string
                format: binary
        default:
          $ref: '#/components/responses/Problem'
      summary: The coordinates of each row or node
      tags:
      - outputs
      operationId: get_embedding
    parameters:
    - in: path
      name: job_id
      required: true
      schema:
        type: string
        minLength: 1
  /v1/jobs/{job_id}/matrix:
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
          - npy
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Matrix'
            text/csv:
              schema:
                type: string
                format: binary
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
            application/x-npy:
              schema:
                type: string
                format: binary
        default:
          $ref: '#/components/responses/Problem'
      summary: The pairwise matrix of a `distances` job
      tags:
      - outputs
      operationId: get_matrix
    parameters:
    - in: path
      name: job_id
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models:
    post:
      responses:
        '201':
          description: Created
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Model'
        default:
          $ref: '#/components/responses/Problem'
      summary: Keep a job's fitted model until it is deleted
      tags:
      - models
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Keep'
      operationId: keep_model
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
        description: The last page's `next_cursor`.
        schema:
          type:
          - string
          - 'null'
          default: null
        required: false
      responses:
        '422':
          $ref: '#/components/responses/UNPROCESSABLE_CONTENT'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelPage'
        default:
          $ref: '#/components/responses/Problem'
      summary: List your models, newest first
      tags:
      - models
      operationId: list_models
  /v1/models/{model_id}:
    get:
      responses:
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Model'
        default:
          $ref: '#/components/responses/Problem'
      summary: A model, and the columns that it needs
      tags:
      - models
      operationId: get_model
    parameters:
    - in: path
      name: model_id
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
      summary: Erase a model
      tags:
      - models
      operationId: delete_model
  /v1/models/{model_id}/file:
    get:
      responses:
        '200':
          description: OK
          content:
            application/zip:
              schema:
                type: string
                format: binary
            application/octet-stream:
              schema:
                type: string
                format: binary
        default:
          $ref: '#/components/responses/Problem'
      summary: The model as a file, for `fiedler predict`
      tags:
      - models
      operationId: download_model
    parameters:
    - in: path
      name: model_id
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{model_id}/predict:
    post:
      responses:
        '202':
          description: The batch is large, so a job labels it.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
        '200':
          description: OK
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Prediction'
        default:
          $ref: '#/components/responses/Problem'
      summary: Label new rows
      tags:
      - models
      requestBody:
        required: true
        content:
          application/json:
            schema:
              title: Prediction data
              type: object
              properties:
                data:
                  description: 'Records, lists, {"columns", "data"}, or {"job": id}
                    to reuse an input.'
                  anyOf:
                  - type: array
                    items:
                      anyOf:
                      - type: object
                      - type: array
                        items: {}
                  - type: object
              required:
              - data
              additionalProperties: false
          multipart/form-data:
            schema:
              title: Prediction file
              type: object
              properties:
                file:
                  type: string
                  format: binary
              required:
              - file
              additionalProperties: false
      parameters:
      - name: Prefer
        in: header
        description: '`wait=N` holds the answer for up to N seconds, until the job
          ends.'
        schema:
          type: string
        example: wait=30
      - name: Idempotency-Key
        in: header
        description: A retry with the same key and body gives the same job, until
          that is erased.
        schema:
          type: string
      operationId: predict
    parameters:
    - in: path
      name: model_id
      required: true
      schema:
        type: string
        minLength: 1
  /:
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: A page.
          content:
            text/html:
              schema:
                type: string
      summary: The upload page
      tags:
      - pages
      security: []
      operationId: get_page
  /v1/jobs/{job_id}/report:
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: A page.
          content:
            text/html:
              schema:
                type: string
      summary: One self-contained page about a job, drawn when it is first asked for
      tags:
      - pages
      operationId: get_report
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
      operationId: liveness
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
      operationId: readiness
  /metrics:
    get:
      responses:
        '200':
          description: OK
          content:
            text/plain:
              schema:
                type: string
        default:
          $ref: '#/components/responses/Problem'
      summary: Queue depth, waiting and running time, outcomes and retries, for Prometheus
      tags:
      - health
      operationId: metrics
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
    DeltaBlock:
      type: object
      properties:
        levels:
          type: array
          minItems: 1
          maxItems: 256
          items:
            type: string
        matrix:
          type: array
          items:
            type: array
            items:
              type: number
              minimum: 0.0
              maximum: 1.0e+100
      required:
      - levels
      - matrix
      additionalProperties: false
    SpectralOptions:
      type: object
      properties:
        header:
          type:
          - boolean
          - 'null'
          description: Whether the first row names the columns; judged unless given.
        delimiter:
          type:
          - string
          - 'null'
          enum:
          - comma
          - semicolon
          - tab
          - pipe
          - space
          - null
          description: What parts the cells of a text file; sniffed unless given.
        encoding:
          type:
          - string
          - 'null'
          description: The encoding of a text file that is not UTF-8, UTF-16 or Windows-1252,
            such as cp1250.
        sheet:
          type:
          - string
          - 'null'
          description: The sheet of a workbook to read; else its first table.
        decimal_mark:
          type:
          - string
          - 'null'
          enum:
          - point
          - comma
          - null
          description: The decimal mark, for numbers such as 1.234 that read both
            ways.
        day_first:
          type:
          - boolean
          - 'null'
          description: Whether the day comes first, for dates such as 01/02/2024 that
            read both ways.
        seed:
          type:
          - integer
          - 'null'
          minimum: 0
          maximum: 9223372036854775807
          description: The same seed gives the same answer.
          x-default: 0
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
        column_weights:
          type:
          - object
          - 'null'
          description: How much each named column counts; the others count 1, and
            0 leaves a column out.
          additionalProperties:
            type: number
            minimum: 0.0
            maximum: 1000000.0
        distance:
          type:
          - string
          - 'null'
          enum:
          - auto
          - association
          - hamming_euclidean
          - gower
          - null
          description: How rows are compared.
          x-default: auto
        numeric_distance:
          type:
          - string
          - 'null'
          enum:
          - mahalanobis
          - standardised
          - range_scaled
          - raw
          - cosine
          - null
          description: 'How numbers are compared: mahalanobis for association and
            raw for hamming_euclidean, unless given.'
        categorical_weight:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.0
          description: The share of the distance given to the categorical columns.
            Unless given, association takes 0.25 and hamming_euclidean searches for
            it.
        delta:
          type:
          - string
          - 'null'
          enum:
          - tvd
          - gifi_chi2
          - matching
          - eskin
          - iof
          - of
          - lin
          - null
          description: How the levels of a categorical column are compared.
          x-default: tvd
        delta_blocks:
          type:
          - object
          - 'null'
          description: Your own distances between the levels of the named columns,
            used as they are.
          additionalProperties:
            $ref: '#/components/schemas/DeltaBlock'
        scale_blocks:
          type:
          - boolean
          - 'null'
          description: Divide the numeric and the categorical distance by their means
            before combining them.
          x-default: true
        interaction:
          type:
          - boolean
          - 'null'
          description: Also set levels apart by how well the numeric columns separate
            them.
          x-default: true
        prop_nn:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.0
          description: The share of two levels' rows that vote in the interaction.
          x-default: 0.1
        interaction_rule:
          type:
          - string
          - 'null'
          enum:
          - prior_corrected
          - posterior
          - null
          description: Whether the interaction's vote allows for the sizes of the
            two levels.
          x-default: prior_corrected
        symmetrise:
          type:
          - boolean
          - 'null'
          description: Average the matrix with its transpose, however much they differ.
          x-default: false
        squared:
          type:
          - boolean
          - 'null'
          description: The given distances are already squared.
          x-default: false
        bandwidth:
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
          x-default: auto
        graph:
          type:
          - string
          - 'null'
          enum:
          - auto
          - dense
          - neighbours
          - landmarks
          - null
          description: 'Which pairs get an affinity: all, nearest neighbours, or rows
            and landmarks.'
          x-default: auto
        n_neighbours:
          type:
          - integer
          - 'null'
          minimum: 1
          maximum: 1000
          description: Neighbours linked to each row.
          x-default: 10
        n_landmarks:
          type:
          - integer
          - 'null'
          minimum: 10
          maximum: 5000
          description: Landmarks that stand for the rows.
          x-default: 1000
        laplacian:
          type:
          - string
          - 'null'
          enum:
          - symmetric
          - random_walk
          - unnormalised
          - null
          description: The graph Laplacian.
          x-default: symmetric
        n_clusters:
          description: The number of clusters, or 'auto' to find it.
          anyOf:
          - type: string
            enum:
            - auto
          - type: integer
            minimum: 1
          - type: 'null'
          x-default: auto
        assign:
          type:
          - string
          - 'null'
          enum:
          - kmeans
          - sign
          - ward
          - null
          description: 'What follows the embedding: k-means, the sign of the Fiedler
            vector, or Ward''s merging.'
          x-default: kmeans
        refine:
          type:
          - boolean
          - 'null'
          description: Let a mixture model refine the spectral cut. With false, the
            cut itself is the answer.
          x-default: true
        adapt:
          type:
          - boolean
          - 'null'
          description: Guard a given graph against dangling nodes and a high floor,
            and lower its cut.
          x-default: true
      additionalProperties: false
    CorrelationOptions:
      type: object
      properties:
        header:
          type:
          - boolean
          - 'null'
          description: Whether the first row names the columns; judged unless given.
        delimiter:
          type:
          - string
          - 'null'
          enum:
          - comma
          - semicolon
          - tab
          - pipe
          - space
          - null
          description: What parts the cells of a text file; sniffed unless given.
        encoding:
          type:
          - string
          - 'null'
          description: The encoding of a text file that is not UTF-8, UTF-16 or Windows-1252,
            such as cp1250.
        sheet:
          type:
          - string
          - 'null'
          description: The sheet of a workbook to read; else its first table.
        decimal_mark:
          type:
          - string
          - 'null'
          enum:
          - point
          - comma
          - null
          description: The decimal mark, for numbers such as 1.234 that read both
            ways.
        day_first:
          type:
          - boolean
          - 'null'
          description: Whether the day comes first, for dates such as 01/02/2024 that
            read both ways.
        seed:
          type:
          - integer
          - 'null'
          minimum: 0
          maximum: 9223372036854775807
          description: The same seed gives the same answer.
          x-default: 0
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
        column_weights:
          type:
          - object
          - 'null'
          description: How much each named column counts; the others count 1, and
            0 leaves a column out.
          additionalProperties:
            type: number
            minimum: 0.0
            maximum: 1000000.0
        distance:
          type:
          - string
          - 'null'
          enum:
          - auto
          - association
          - hamming_euclidean
          - gower
          - null
          description: How rows are compared.
          x-default: auto
        numeric_distance:
          type:
          - string
          - 'null'
          enum:
          - mahalanobis
          - standardised
          - range_scaled
          - raw
          - cosine
          - null
          description: 'How numbers are compared: mahalanobis for association and
            raw for hamming_euclidean, unless given.'
        categorical_weight:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.0
          description: The share of the distance given to the categorical columns.
            Unless given, association takes 0.25 and hamming_euclidean searches for
            it.
        delta:
          type:
          - string
          - 'null'
          enum:
          - tvd
          - gifi_chi2
          - matching
          - eskin
          - iof
          - of
          - lin
          - null
          description: How the levels of a categorical column are compared.
          x-default: tvd
        delta_blocks:
          type:
          - object
          - 'null'
          description: Your own distances between the levels of the named columns,
            used as they are.
          additionalProperties:
            $ref: '#/components/schemas/DeltaBlock'
        scale_blocks:
          type:
          - boolean
          - 'null'
          description: Divide the numeric and the categorical distance by their means
            before combining them.
          x-default: true
        interaction:
          type:
          - boolean
          - 'null'
          description: Also set levels apart by how well the numeric columns separate
            them.
          x-default: true
        prop_nn:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.0
          description: The share of two levels' rows that vote in the interaction.
          x-default: 0.1
        interaction_rule:
          type:
          - string
          - 'null'
          enum:
          - prior_corrected
          - posterior
          - null
          description: Whether the interaction's vote allows for the sizes of the
            two levels.
          x-default: prior_corrected
        n_clusters:
          description: 'Always ''auto'': the evidence settles the number.'
          anyOf:
          - type: string
            enum:
            - auto
          - type: integer
            minimum: 1
          - type: 'null'
          x-default: auto
        threshold:
          type:
          - number
          - 'null'
          description: Pairs this close or closer weigh +1, and all others -1. A table
            or distances need it.
        probabilities:
          type:
          - boolean
          - 'null'
          description: Read each weight or similarity as the probability that its
            pair belongs together.
          x-default: false
        absent_pairs:
          description: 'What it costs to put together a pair that is not listed: nothing,
            1, or this number.'
          anyOf:
          - type: string
            enum:
            - neutral
            - repel
          - type: number
            minimum: 0.0
            maximum: 1000000.0
          - type: 'null'
          x-default: neutral
        symmetrise:
          type:
          - boolean
          - 'null'
          description: Average a matrix with its transpose, however much they differ.
          x-default: false
        solver:
          type:
          - string
          - 'null'
          enum:
          - multilevel
          - pivot
          - null
          description: The search. Random pivot is a baseline, fit only for evidence
            on every pair.
          x-default: multilevel
        effort:
          type:
          - integer
          - 'null'
          minimum: 1
          maximum: 1000
          description: How long to go on once the search stops gaining.
          x-default: 1
        exact_seconds:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 3600.0
          description: The time allowed for proving a small input's optimum; 0 skips
            the proof.
          x-default: 2.0
      additionalProperties: false
    ConsensusOptions:
      type: object
      properties:
        header:
          type:
          - boolean
          - 'null'
          description: Whether the first row names the columns; judged unless given.
        delimiter:
          type:
          - string
          - 'null'
          enum:
          - comma
          - semicolon
          - tab
          - pipe
          - space
          - null
          description: What parts the cells of a text file; sniffed unless given.
        encoding:
          type:
          - string
          - 'null'
          description: The encoding of a text file that is not UTF-8, UTF-16 or Windows-1252,
            such as cp1250.
        sheet:
          type:
          - string
          - 'null'
          description: The sheet of a workbook to read; else its first table.
        decimal_mark:
          type:
          - string
          - 'null'
          enum:
          - point
          - comma
          - null
          description: The decimal mark, for numbers such as 1.234 that read both
            ways.
        day_first:
          type:
          - boolean
          - 'null'
          description: Whether the day comes first, for dates such as 01/02/2024 that
            read both ways.
        seed:
          type:
          - integer
          - 'null'
          minimum: 0
          maximum: 9223372036854775807
          description: The same seed gives the same answer.
          x-default: 0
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
        column_weights:
          type:
          - object
          - 'null'
          description: How much each named column counts; the others count 1, and
            0 leaves a column out.
          additionalProperties:
            type: number
            minimum: 0.0
            maximum: 1000000.0
        distance:
          type:
          - string
          - 'null'
          enum:
          - auto
          - association
          - hamming_euclidean
          - gower
          - null
          description: How rows are compared.
          x-default: auto
        numeric_distance:
          type:
          - string
          - 'null'
          enum:
          - mahalanobis
          - standardised
          - range_scaled
          - raw
          - cosine
          - null
          description: 'How numbers are compared: mahalanobis for association and
            raw for hamming_euclidean, unless given.'
        categorical_weight:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.0
          description: The share of the distance given to the categorical columns.
            Unless given, association takes 0.25 and hamming_euclidean searches for
            it.
        delta:
          type:
          - string
          - 'null'
          enum:
          - tvd
          - gifi_chi2
          - matching
          - eskin
          - iof
          - of
          - lin
          - null
          description: How the levels of a categorical column are compared.
          x-default: tvd
        delta_blocks:
          type:
          - object
          - 'null'
          description: Your own distances between the levels of the named columns,
            used as they are.
          additionalProperties:
            $ref: '#/components/schemas/DeltaBlock'
        scale_blocks:
          type:
          - boolean
          - 'null'
          description: Divide the numeric and the categorical distance by their means
            before combining them.
          x-default: true
        interaction:
          type:
          - boolean
          - 'null'
          description: Also set levels apart by how well the numeric columns separate
            them.
          x-default: true
        prop_nn:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.0
          description: The share of two levels' rows that vote in the interaction.
          x-default: 0.1
        interaction_rule:
          type:
          - string
          - 'null'
          enum:
          - prior_corrected
          - posterior
          - null
          description: Whether the interaction's vote allows for the sizes of the
            two levels.
          x-default: prior_corrected
        n_clusters:
          description: The number of clusters, or 'auto' to find it.
          anyOf:
          - type: string
            enum:
            - auto
          - type: integer
            minimum: 1
          - type: 'null'
          x-default: auto
        weights:
          type:
          - object
          - 'null'
          description: How much each named labeling counts; the others count 1.
          additionalProperties:
            type: number
            minimum: 0.0
            maximum: 1000000.0
        n_runs:
          type:
          - integer
          - 'null'
          minimum: 2
          maximum: 200
          description: How many spectral clusterings to merge.
          x-default: 10
      additionalProperties: false
    EmbeddingOptions:
      type: object
      properties:
        header:
          type:
          - boolean
          - 'null'
          description: Whether the first row names the columns; judged unless given.
        delimiter:
          type:
          - string
          - 'null'
          enum:
          - comma
          - semicolon
          - tab
          - pipe
          - space
          - null
          description: What parts the cells of a text file; sniffed unless given.
        encoding:
          type:
          - string
          - 'null'
          description: The encoding of a text file that is not UTF-8, UTF-16 or Windows-1252,
            such as cp1250.
        sheet:
          type:
          - string
          - 'null'
          description: The sheet of a workbook to read; else its first table.
        decimal_mark:
          type:
          - string
          - 'null'
          enum:
          - point
          - comma
          - null
          description: The decimal mark, for numbers such as 1.234 that read both
            ways.
        day_first:
          type:
          - boolean
          - 'null'
          description: Whether the day comes first, for dates such as 01/02/2024 that
            read both ways.
        seed:
          type:
          - integer
          - 'null'
          minimum: 0
          maximum: 9223372036854775807
          description: The same seed gives the same answer.
          x-default: 0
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
        column_weights:
          type:
          - object
          - 'null'
          description: How much each named column counts; the others count 1, and
            0 leaves a column out.
          additionalProperties:
            type: number
            minimum: 0.0
            maximum: 1000000.0
        distance:
          type:
          - string
          - 'null'
          enum:
          - auto
          - association
          - hamming_euclidean
          - gower
          - null
          description: How rows are compared.
          x-default: auto
        numeric_distance:
          type:
          - string
          - 'null'
          enum:
          - mahalanobis
          - standardised
          - range_scaled
          - raw
          - cosine
          - null
          description: 'How numbers are compared: mahalanobis for association and
            raw for hamming_euclidean, unless given.'
        categorical_weight:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.0
          description: The share of the distance given to the categorical columns.
            Unless given, association takes 0.25 and hamming_euclidean searches for
            it.
        delta:
          type:
          - string
          - 'null'
          enum:
          - tvd
          - gifi_chi2
          - matching
          - eskin
          - iof
          - of
          - lin
          - null
          description: How the levels of a categorical column are compared.
          x-default: tvd
        delta_blocks:
          type:
          - object
          - 'null'
          description: Your own distances between the levels of the named columns,
            used as they are.
          additionalProperties:
            $ref: '#/components/schemas/DeltaBlock'
        scale_blocks:
          type:
          - boolean
          - 'null'
          description: Divide the numeric and the categorical distance by their means
            before combining them.
          x-default: true
        interaction:
          type:
          - boolean
          - 'null'
          description: Also set levels apart by how well the numeric columns separate
            them.
          x-default: true
        prop_nn:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.0
          description: The share of two levels' rows that vote in the interaction.
          x-default: 0.1
        interaction_rule:
          type:
          - string
          - 'null'
          enum:
          - prior_corrected
          - posterior
          - null
          description: Whether the interaction's vote allows for the sizes of the
            two levels.
          x-default: prior_corrected
        symmetrise:
          type:
          - boolean
          - 'null'
          description: Average the matrix with its transpose, however much they differ.
          x-default: false
        squared:
          type:
          - boolean
          - 'null'
          description: The given distances are already squared.
          x-default: false
        bandwidth:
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
          x-default: auto
        graph:
          type:
          - string
          - 'null'
          enum:
          - auto
          - dense
          - neighbours
          - landmarks
          - null
          description: 'Which pairs get an affinity: all, nearest neighbours, or rows
            and landmarks.'
          x-default: auto
        n_neighbours:
          type:
          - integer
          - 'null'
          minimum: 1
          maximum: 1000
          description: Neighbours linked to each row.
          x-default: 10
        n_landmarks:
          type:
          - integer
          - 'null'
          minimum: 10
          maximum: 5000
          description: Landmarks that stand for the rows.
          x-default: 1000
        laplacian:
          type:
          - string
          - 'null'
          enum:
          - symmetric
          - random_walk
          - unnormalised
          - null
          description: The graph Laplacian.
          x-default: random_walk
        embedding:
          type:
          - string
          - 'null'
          enum:
          - eigenmap
          - commute_time
          - euclidean
          - null
          description: 'The coordinates: a Laplacian''s eigenvectors, or points whose
            squared distances are the commute times, or points that have the input''s
            own distances.'
          x-default: eigenmap
        n_dimensions:
          description: How many coordinates. 'auto' is 2 for an eigenmap; for the
            others it is all of them up to 1,000 items, and 10 beyond.
          anyOf:
          - type: string
            enum:
            - auto
            - all
          - type: integer
            minimum: 1
          - type: 'null'
          x-default: auto
      additionalProperties: false
    DistancesOptions:
      type: object
      properties:
        header:
          type:
          - boolean
          - 'null'
          description: Whether the first row names the columns; judged unless given.
        delimiter:
          type:
          - string
          - 'null'
          enum:
          - comma
          - semicolon
          - tab
          - pipe
          - space
          - null
          description: What parts the cells of a text file; sniffed unless given.
        encoding:
          type:
          - string
          - 'null'
          description: The encoding of a text file that is not UTF-8, UTF-16 or Windows-1252,
            such as cp1250.
        sheet:
          type:
          - string
          - 'null'
          description: The sheet of a workbook to read; else its first table.
        decimal_mark:
          type:
          - string
          - 'null'
          enum:
          - point
          - comma
          - null
          description: The decimal mark, for numbers such as 1.234 that read both
            ways.
        day_first:
          type:
          - boolean
          - 'null'
          description: Whether the day comes first, for dates such as 01/02/2024 that
            read both ways.
        seed:
          type:
          - integer
          - 'null'
          minimum: 0
          maximum: 9223372036854775807
          description: The same seed gives the same answer.
          x-default: 0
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
        column_weights:
          type:
          - object
          - 'null'
          description: How much each named column counts; the others count 1, and
            0 leaves a column out.
          additionalProperties:
            type: number
            minimum: 0.0
            maximum: 1000000.0
        distance:
          type:
          - string
          - 'null'
          enum:
          - auto
          - association
          - hamming_euclidean
          - gower
          - null
          description: How rows are compared.
          x-default: auto
        numeric_distance:
          type:
          - string
          - 'null'
          enum:
          - mahalanobis
          - standardised
          - range_scaled
          - raw
          - cosine
          - null
          description: 'How numbers are compared: mahalanobis for association and
            raw for hamming_euclidean, unless given.'
        categorical_weight:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.0
          description: The share of the distance given to the categorical columns.
            Unless given, association takes 0.25 and hamming_euclidean searches for
            it.
        delta:
          type:
          - string
          - 'null'
          enum:
          - tvd
          - gifi_chi2
          - matching
          - eskin
          - iof
          - of
          - lin
          - null
          description: How the levels of a categorical column are compared.
          x-default: tvd
        delta_blocks:
          type:
          - object
          - 'null'
          description: Your own distances between the levels of the named columns,
            used as they are.
          additionalProperties:
            $ref: '#/components/schemas/DeltaBlock'
        scale_blocks:
          type:
          - boolean
          - 'null'
          description: Divide the numeric and the categorical distance by their means
            before combining them.
          x-default: true
        interaction:
          type:
          - boolean
          - 'null'
          description: Also set levels apart by how well the numeric columns separate
            them.
          x-default: true
        prop_nn:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.0
          description: The share of two levels' rows that vote in the interaction.
          x-default: 0.1
        interaction_rule:
          type:
          - string
          - 'null'
          enum:
          - prior_corrected
          - posterior
          - null
          description: Whether the interaction's vote allows for the sizes of the
            two levels.
          x-default: prior_corrected
        symmetrise:
          type:
          - boolean
          - 'null'
          description: Average the matrix with its transpose, however much they differ.
          x-default: false
        squared:
          type:
          - boolean
          - 'null'
          description: The given distances are already squared.
          x-default: false
        output:
          type:
          - string
          - 'null'
          enum:
          - auto
          - distances
          - squared_distances
          - kernel
          - null
          description: The form of the matrix. 'auto' is distances for a table, squared
            distances for a kernel or edges (the commute times), and for distances
            the form that was given.
          x-default: auto
        origin:
          type:
          - integer
          - 'null'
          minimum: 0
          description: The position, from 0, of the item at the kernel's origin (the
            covariance map). Without one, the origin is the items' mean (double centring).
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
    PreviewColumn:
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
        sample:
          type: array
          items:
            type: string
      required:
      - name
      - sample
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
    Preview:
      type: object
      properties:
        method:
          type: string
        kind:
          type: string
        n_rows:
          type: integer
        n_columns:
          type: integer
        format:
          type: integer
        columns:
          type: array
          items:
            $ref: '#/components/schemas/PreviewColumn'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Warning'
      required:
      - columns
      - kind
      - method
      - n_columns
      - n_rows
      - warnings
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
        confidence:
          type: array
          description: From 0, on the border between two clusters, to 1.
          items:
            type:
            - number
            - 'null'
        agreement:
          type: array
          description: 'From 0 to 1: how well the evidence or the votes support the
            label.'
          items:
            type:
            - number
            - 'null'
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
    Keep:
      type: object
      properties:
        job:
          type: string
          description: A spectral job on a table.
      required:
      - job
      additionalProperties: false
    ModelColumn:
      type: object
      properties:
        name:
          type: string
        type:
          type: string
      required:
      - name
      - type
      additionalProperties: false
    Model:
      type: object
      properties:
        id:
          type: string
        job:
          type: string
        created_at:
          type: string
          format: date-time
        n_clusters:
          type: integer
        size_bytes:
          type: integer
        columns:
          type: array
          items:
            $ref: '#/components/schemas/ModelColumn'
        id_column:
          type:
          - string
          - 'null'
      required:
      - columns
      - created_at
      - id
      - job
      - n_clusters
      - size_bytes
      additionalProperties: false
    ListedModel:
      type: object
      properties:
        id:
          type: string
        job:
          type: string
        created_at:
          type: string
          format: date-time
        n_clusters:
          type: integer
        size_bytes:
          type: integer
      required:
      - created_at
      - id
      - job
      - n_clusters
      - size_bytes
      additionalProperties: false
    ModelPage:
      type: object
      properties:
        models:
          type: array
          items:
            $ref: '#/components/schemas/ListedModel'
        next_cursor:
          type:
          - string
          - 'null'
      required:
      - models
      additionalProperties: false
    Prediction:
      type: object
      properties:
        ids:
          type: array
          items: {}
        labels:
          type: array
          items:
            type: integer
        confidence:
          type: array
          items:
            type: number
        agreement:
          type: array
          description: 'From 0 to 1: how well the evidence or the votes support the
            label.'
          items:
            type:
            - number
            - 'null'
        unseen:
          type: array
          description: Whether the row has a level that the training rows lacked.
          items:
            type: boolean
        missing:
          type: array
          description: Whether the row has a missing cell.
          items:
            type: boolean
        far:
          type: array
          description: Whether the row is far from all the training rows.
          items:
            type: boolean
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Warning'
      required:
      - confidence
      - far
      - ids
      - labels
      - missing
      - unseen
      - warnings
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
  securitySchemes:
    key:
      type: http
      scheme: bearer
