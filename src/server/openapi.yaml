openapi: 3.1.0
info:
  title: gradebox
  summary: Scores model output with code that nobody has to trust.
security: [{bearer: []}, {basic: []}, {}]
paths:
  /v1/fine_tuning/alpha/graders/run:
    post:
      operationId: runGrader
      summary: Grade one sample, as the hosted endpoint did.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [grader, model_sample]
              additionalProperties: false
              properties:
                grader: {$ref: "#/components/schemas/Grader"}
                model_sample: {type: string}
                item: {type: [object, "null"]}
      responses:
        "200":
          description: The reward. A grade that failed has 0, and a flag in `metadata.errors`.
          content: {application/json: {schema: {$ref: "#/components/schemas/Reward"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/fine_tuning/alpha/graders/validate:
    post:
      operationId: validateGrader
      summary: Check that a grader loads.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Validation"}}}
      responses:
        "200":
          description: The grader, with its name filled in.
          content: {application/json: {schema: {$ref: "#/components/schemas/Validation"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/grade:
    post:
      operationId: grade
      summary: Grade many rows, as `gradebox run` does.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [grader]
              additionalProperties: false
              properties:
                grader: {type: [object, array], description: "A grader, a list of them, an eval definition or a suite."}
                rows: {type: [array, "null"], description: Required unless the grader's test cases hold their own outputs.}
                output_field: {type: [string, "null"], description: The field that holds the model's output.}
                id_field: {type: [string, "null"], description: The field that holds each row's id.}
                keep: {type: [array, "null"], items: {type: string}, description: Fields to copy into each result.}
                redact: {type: [boolean, "null"], description: Whether to leave all text from rows out of the results.}
                seed: {type: [integer, "null"], minimum: 0, maximum: 18446744073709551615}
      responses:
        "200":
          description: A line for each row, in order. If grading cannot go on, a last line is an `Error` and the stream breaks off.
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Result"}}}
        default: {$ref: "#/components/responses/Error"}
  /run_code:
    post:
      operationId: runCode
      summary: Run a Python program, as SandboxFusion does.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [code, language]
              properties:
                code: {type: string}
                language: {const: python}
                stdin: {type: [string, "null"]}
                run_timeout: {type: [number, "null"], exclusiveMinimum: 0, default: 10, description: Seconds of native Python.}
                memory_limit_MB: {type: [number, "null"], default: -1}
                files: {type: [object, "null"], additionalProperties: {type: [string, "null"], contentEncoding: base64}}
                fetch_files: {type: [array, "null"], items: {type: string}}
      responses:
        "200":
          description: How it ended. A slow answer begins with spaces.
          content: {application/json: {schema: {$ref: "#/components/schemas/Execution"}}}
        default: {$ref: "#/components/responses/Error"}
  /healthz:
    get:
      operationId: health
      summary: Whether the server is ready.
      security: []
      responses:
        "200": {description: It is., content: {application/json: {}}}
  /metrics:
    get:
      operationId: metrics
      summary: Counts for Prometheus.
      responses:
        "200": {description: The text format., content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Error"}
  /openapi.json:
    get:
      operationId: describe
      summary: This description.
      responses:
        "200": {description: OpenAPI 3.1., content: {application/json: {}}}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    basic: {type: http, scheme: basic, description: "Any user name, with the key as its password."}
  responses:
    Error:
      description: The request was refused, or the server failed. Nothing was scored.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Grader:
      type: object
      required: [type]
      properties: {type: {type: string}, name: {type: string}}
    Validation:
      type: object
      required: [grader]
      additionalProperties: false
      properties: {grader: {$ref: "#/components/schemas/Grader"}}
    Usage:
      type: object
      required: [prompt_tokens, total_tokens, completion_tokens, cached_tokens]
      additionalProperties: {type: integer}
    Reward:
      type: object
      required: [reward, metadata, sub_rewards, model_grader_token_usage_per_model]
      properties:
        reward: {type: number}
        metadata:
          type: object
          required: [name, type, errors, execution_time, scores, token_usage, sampled_model_name]
          properties:
            name: {type: string}
            type: {type: string}
            errors:
              type: object
              patternProperties:
                _error$: {type: boolean}
                _(details|type)$: {type: [string, "null"]}
              additionalProperties: false
            execution_time: {type: number}
            scores: {type: object}
            token_usage: {oneOf: [{$ref: "#/components/schemas/Usage"}, {type: "null"}]}
            sampled_model_name: {type: [string, "null"]}
        sub_rewards: {type: object, additionalProperties: {type: number}}
        model_grader_token_usage_per_model: {type: object, additionalProperties: {$ref: "#/components/schemas/Usage"}}
    Result:
      type: object
      required: [row, id, status, score, error, graders]
      properties:
        row: {type: integer}
        id: {}
        status: {enum: [pass, fail, error]}
        score: {type: [number, "null"]}
        error: {type: [object, "null"], properties: {kind: {type: string}, message: {type: string}}}
        graders: {type: object, additionalProperties: {type: object}}
    Execution:
      type: object
      required: [status, message, compile_result, run_result, executor_pod_name, files]
      properties:
        status: {enum: [Success, Failed, SandboxError]}
        message: {type: string}
        compile_result: {type: "null"}
        run_result:
          type: [object, "null"]
          required: [status, execution_time, return_code, stdout, stderr]
          properties:
            status: {enum: [Finished, TimeLimitExceeded, Error]}
            execution_time: {type: number}
            return_code: {type: [integer, "null"]}
            stdout: {type: string}
            stderr: {type: string}
        executor_pod_name: {type: "null"}
        files: {type: object, additionalProperties: {type: string, contentEncoding: base64}}
    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [message, type, param, code]
          properties:
            message: {type: string}
            type: {type: string}
            param: {type: [string, "null"]}
            code: {type: [string, "null"]}
