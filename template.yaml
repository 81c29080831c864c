AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Search as Code. A model writes a search program, a sandbox runs it, checked rows come out.

Parameters:
  Model: {Type: String, Default: "", Description: The model's name. Empty keeps the product's default.}
  ModelProvider: {Type: String, Default: openai, AllowedValues: [openai, anthropic, bedrock], Description: "openai: any OpenAI-compatible server. bedrock: through the role, with no key."}
  ModelApiKey: {Type: String, Default: none, NoEcho: true, MinLength: 1, Description: "Kept in Secrets Manager. Type none for Bedrock or no model."}
  ModelBaseUrl: {Type: String, Default: "", AllowedPattern: "(https?://.+)?", Description: For a server other than OpenAI's.}
  ModelApi: {Type: String, Default: "", AllowedValues: ["", responses, chat, messages, converse], Description: Empty chooses by the provider and the server.}
  ModelEffort: {Type: String, Default: "", Description: The reasoning effort. Empty keeps the model's own.}
  ModelTimeout: {Type: Number, Default: 600, MinValue: 1, Description: The most seconds for one model call. A function lasts 900.}
  ReaderModel: {Type: String, Default: "", Description: A cheaper model that reads documents. Empty leaves that to Model.}
  ReaderProvider: {Type: String, Default: "", AllowedValues: ["", openai, anthropic, bedrock], Description: With this and ReaderBaseUrl empty the reader shares Model's server.}
  ReaderApiKey: {Type: String, Default: none, NoEcho: true, MinLength: 1, Description: "Kept in Secrets Manager. Type none unless the reader has a key of its own."}
  ReaderBaseUrl: {Type: String, Default: "", AllowedPattern: "(https?://.+)?", Description: The reader's own server.}
  ReaderApi: {Type: String, Default: "", AllowedValues: ["", responses, chat, messages, converse], Description: As ModelApi.}
  ReaderEffort: {Type: String, Default: "", Description: As ModelEffort.}
  Web: {Type: String, Default: "", AllowedValues: ["", perplexity, brave, tavily, searxng], Description: The provider of web search. Empty leaves the web function out.}
  WebApiKey: {Type: String, Default: none, NoEcho: true, MinLength: 1, Description: "Kept in Secrets Manager. Type none for SearXNG or no web."}
  WebUrl: {Type: String, Default: "", AllowedPattern: "(https?://.+)?", Description: "The provider's address. SearXNG needs one."}
  WebDomains: {Type: String, Default: "", Description: The only domains that may be fetched. Separate them with commas. Empty allows all.}
  WebAllow: {Type: String, Default: "", Description: Hosts that may be fetched though their address is private.}
  WebGateway: {Type: String, Default: "", AllowedPattern: '(\S+:\d+)?', Description: "The host:port of a gateway of your own, to which every connection for a page goes."}
  MaxSearches: {Type: String, Default: "", AllowedPattern: '\d*', Description: The most web searches that a run may ask for.}
  MaxFetches: {Type: String, Default: "", AllowedPattern: '\d*', Description: The most web pages that a run may ask for.}
  MaxTokens: {Type: String, Default: "", AllowedPattern: '\d*', Description: The most tokens that a run may ask for. Empty keeps the product's ceiling.}
  MaxSteps: {Type: String, Default: "", AllowedPattern: '\d*', Description: The most steps that a run may ask for.}
  MaxSeconds: {Type: String, Default: "", AllowedPattern: '\d{0,5}', Description: The most seconds that a run may ask for.}
  MapConcurrency: {Type: Number, Default: 3, MinValue: 1, MaxValue: 40, Description: Slices of a run at work at once. Each holds two Lambda slots and a new account has ten.}
  GatewaySeconds: {Type: Number, Default: 29, MinValue: 3, MaxValue: 29, Description: The longest that a request may take. A run that needs longer answers 202.}
  RequestsPerSecond: {Type: Number, Default: 50, MinValue: 1, Description: Past this rate the gateway answers 429.}
  RunDays: {Type: Number, Default: 30, MinValue: 2, Description: How long runs and their rows are kept.}
  LogDays: {Type: Number, Default: 30, AllowedValues: [1, 7, 14, 30, 90, 180, 365, 731], Description: How long logs are kept.}
  AlarmEmail: {Type: String, Default: "", Description: Who is told of alarms.}
  Semantic: {Type: String, Default: "false", AllowedValues: ["true", "false"], Description: Adds the ONNX layer for semantic and hybrid search.}
  Reranker: {Type: String, Default: "", AllowedPattern: "(.+@[0-9a-f]{64})?", Description: "A cross-encoder in the bucket. Leave it empty here: `make deploy` uploads one."}
  SearchInstanceType: {Type: String, Default: t3.small.search, Description: The one node of the new domain.}
  SearchDiskGb: {Type: Number, Default: 10, MinValue: 10, Description: The new domain's disk.}
  SearchVersion: {Type: String, Default: OpenSearch_3.5, Description: The new domain's engine.}
  VpcId: {Type: String, Default: "", AllowedPattern: "(vpc-[0-9a-f]+)?", Description: Your own VPC. Empty makes one.}
  SubnetIds: {Type: String, Default: "", Description: Subnets of your own VPC with a route to an S3 gateway endpoint. Separate them with commas.}
  DomainEndpoint: {Type: String, Default: "", AllowedPattern: "[a-z0-9.-]*", Description: The host name of your own OpenSearch domain in that VPC. Empty makes a domain.}
  DomainArn: {Type: String, Default: "", AllowedPattern: "(arn:.+:domain/[a-z0-9-]+)?", Description: Your own domain's ARN.}
  DomainSecurityGroupId: {Type: String, Default: "", Description: Your own domain's security group. The stack adds one rule to it.}
  IndexPrefix: {Type: String, Default: sac-, AllowedPattern: "[a-z][a-z0-9]*-", Description: Starts the name of every index that the stack makes.}
  AttachedIndexes: {Type: String, Default: "", AllowedPattern: "[a-z0-9_.*-]*", Description: "A pattern of further indexes that the sandbox may read, such as logs-*."}

Rules:
  OwnVpcNeedsSubnets:
    RuleCondition: !Not [!Equals [!Ref VpcId, ""]]
    Assertions:
      - {Assert: !Not [!Equals [!Ref SubnetIds, ""]], AssertDescription: VpcId needs SubnetIds.}
  OwnDomainNeedsItsVpc:
    RuleCondition: !Not [!Equals [!Ref DomainEndpoint, ""]]
    Assertions:
      - {Assert: !Not [!Equals [!Ref VpcId, ""]], AssertDescription: DomainEndpoint needs VpcId.}
      - {Assert: !Not [!Equals [!Ref DomainArn, ""]], AssertDescription: DomainEndpoint needs DomainArn.}
      - {Assert: !Not [!Equals [!Ref DomainSecurityGroupId, ""]], AssertDescription: DomainEndpoint needs DomainSecurityGroupId.}

Conditions:
  HasModelKey: !Not [!Equals [!Ref ModelProvider, bedrock]]
  HasReaderKey: !Not [!Equals [!Ref ReaderApiKey, none]]
  HasWeb: !Not [!Equals [!Ref Web, ""]]
  HasWebKey: !Not [!Equals [!Ref WebApiKey, none]]
  HasSemantic: !Equals [!Ref Semantic, "true"]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [x86_64]
    CodeUri: infra/artifacts
    MemorySize: 1769 # one whole vCPU
    Layers: [!Ref CoreLayer]
    LoggingConfig: {LogGroup: !Ref Logs}
    Environment:
      Variables:
        AWS_ENDPOINT_URL: !Ref AWS::NoValue # `sam local` can set only what is declared
        HOME: /tmp # Lambda sets none
        POWERTOOLS_METRICS_NAMESPACE: SearchAsCode
        SAC_STACK: !Ref AWS::StackName
        SAC_BUCKET: !GetAtt Storage.Outputs.Bucket

Resources:
  Storage:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: infra/storage.yaml
      Parameters: {RunDays: !Ref RunDays}

  Network:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: infra/network.yaml
      Parameters:
        Bucket: !GetAtt Storage.Outputs.Bucket
        InstanceType: !Ref SearchInstanceType
        DiskGb: !Ref SearchDiskGb
        Version: !Ref SearchVersion
        VpcId: !Ref VpcId
        SubnetIds: !Ref SubnetIds
        DomainEndpoint: !Ref DomainEndpoint
        DomainArn: !Ref DomainArn
        DomainSecurityGroupId: !Ref DomainSecurityGroupId

  Roles:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: infra/roles.yaml
      Parameters:
        Stack: !Ref AWS::StackName
        Bucket: !Sub arn:${AWS::Partition}:s3:::${Storage.Outputs.Bucket}
        Domain: !GetAtt Network.Outputs.DomainArn
        Logs: !GetAtt Logs.Arn
        Queue: !GetAtt Storage.Outputs.Queue
        ModelKey: !If [HasModelKey, !Ref ModelKey, ""]
        ReaderKey: !If [HasReaderKey, !Ref ReaderKey, ""]
        ReaderProvider: !Ref ReaderProvider
        Web: !Ref Web
        WebKey: !If [HasWebKey, !Ref WebKey, ""]
        Semantic: !Ref Semantic
        IndexPrefix: !Ref IndexPrefix
        AttachedIndexes: !Ref AttachedIndexes

  Alarms:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: infra/alarms.yaml
      Parameters:
        Stack: !Ref AWS::StackName
        Email: !Ref AlarmEmail
        DeadLetters: !GetAtt Storage.Outputs.DeadLetters
        DomainArn: !GetAtt Network.Outputs.DomainArn

  Gateway:
    Type: AWS::Serverless::Api
    Properties:
      Name: !Ref AWS::StackName
      StageName: prod
      OpenApiVersion: 3.0.1 # without it SAM adds a second stage, with no throttling
      EndpointConfiguration: {Type: REGIONAL}
      # Not */*, which would put JSON in base64 too, and so shrink the largest request.
      BinaryMediaTypes: [application~1octet-stream, application~1vnd.openxmlformats-officedocument.spreadsheetml.sheet]
      MethodSettings:
        - {ResourcePath: "/*", HttpMethod: "*", ThrottlingRateLimit: !Ref RequestsPerSecond, ThrottlingBurstLimit: 200}
      Auth:
        DefaultAuthorizer: Key
        Authorizers:
          Key:
            FunctionArn: !GetAtt AuthorizerFunction.Arn
            Identity: {ReauthorizeEvery: 60}
      GatewayResponses:
        UNAUTHORIZED:
          ResponseParameters: {Headers: {WWW-Authenticate: "'Bearer'"}}
          ResponseTemplates:
            application/json: '{"error": {"code": "unauthorized", "message": "Send a key as `Authorization: Bearer KEY`. This one is missing, not known, expired or revoked; `sac keys create` makes one."}}'
        MISSING_AUTHENTICATION_TOKEN: # the gateway's name for an unknown route
          StatusCode: "404"
          ResponseTemplates:
            application/json: '{"error": {"code": "not_found", "message": "No such route. `GET /openapi.json` lists them."}}'
        REQUEST_TOO_LARGE:
          ResponseTemplates:
            application/json: '{"error": {"code": "too_large", "message": "A request may hold 6 MB. Send less at once; `sac ingest` uploads files of any size."}}'
        THROTTLED:
          ResponseParameters: {Headers: {Retry-After: "'1'"}}
          ResponseTemplates:
            application/json: '{"error": {"code": "rate_limited", "message": "Too many requests. Wait a second and try again."}}'
        INTEGRATION_FAILURE: # Lambda refused the invocation; a function's own failure is not this
          StatusCode: "429"
          ResponseParameters: {Headers: {Retry-After: "'1'"}}
          ResponseTemplates:
            application/json: '{"error": {"code": "rate_limited", "message": "Lambda did not take the request, most likely for want of a free slot. Try again in a few seconds, or ask AWS for a higher quota of concurrent executions."}}'
        AUTHORIZER_FAILURE: # the request went no further, so it is safe to repeat
          StatusCode: "429"
          ResponseParameters: {Headers: {Retry-After: "'1'"}}
          ResponseTemplates:
            application/json: '{"error": {"code": "rate_limited", "message": "The key could not be checked just now, most likely for want of a free Lambda slot. Try again in a few seconds. If it goes on, see the log of the authorizer function."}}'
        INTEGRATION_TIMEOUT: # the function goes on, so a client that retried would pay twice
          ResponseParameters: {Headers: {x-should-retry: "'false'"}}
          ResponseTemplates:
            application/json: '{"error": {"code": "unavailable", "message": "The gateway stopped waiting, and the work may still be going on. `sac runs` lists the runs; with an Idempotency-Key, asking again is safe."}}'
        DEFAULT_4XX:
          ResponseTemplates:
            application/json: '{"error": {"code": "invalid_request", "message": $context.error.messageString}}'
        DEFAULT_5XX:
          ResponseTemplates:
            application/json: '{"error": {"code": "unavailable", "message": "A function was busy or failed ($context.error.responseType, request $context.requestId). Try again; with an Idempotency-Key no run starts twice."}}'

  # infra/roles.yaml and infra/alarms.yaml know the functions and the state machine by their names.
  ApiFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-api
      Handler: functions.api.handler.handler
      Role: !GetAtt Roles.Outputs.Api
      Timeout: !Ref GatewaySeconds
      Layers: [!Ref ModelLayer, !Ref ApiLayer]
      Environment:
        Variables:
          SAC_SANDBOX: !Ref SandboxFunction
          SAC_INDEXER: !Ref IndexerFunction
          SAC_INGEST: !Ref IngestFunction
          SAC_STATE_MACHINE: !Ref Runs
          SAC_PROBE_TARGET: aws.amazon.com:443 # what `sac doctor` has the sandbox try to reach
          SAC_MODEL: !Ref Model
          SAC_MODEL_PROVIDER: !Ref ModelProvider
          SAC_MODEL_API: !Ref ModelApi
          SAC_MODEL_EFFORT: !Ref ModelEffort
          SAC_MODEL_TIMEOUT: !Ref ModelTimeout
          SAC_MODEL_SECRET: !If [HasModelKey, !Ref ModelKey, ""]
          SAC_MODEL_URL: !Ref ModelBaseUrl
          SAC_READER_MODEL: !Ref ReaderModel
          SAC_READER_PROVIDER: !Ref ReaderProvider
          SAC_READER_API: !Ref ReaderApi
          SAC_READER_EFFORT: !Ref ReaderEffort
          SAC_READER_SECRET: !If [HasReaderKey, !Ref ReaderKey, ""]
          SAC_READER_URL: !Ref ReaderBaseUrl
          SAC_MAX_TOKENS: !Ref MaxTokens
          SAC_MAX_STEPS: !Ref MaxSteps
          SAC_MAX_SECONDS: !Ref MaxSeconds
          SAC_MAX_SEARCHES: !Ref MaxSearches
          SAC_MAX_FETCHES: !Ref MaxFetches
          SAC_WEB: !Ref Web
          SAC_WEB_FUNCTION: !If [HasWeb, !Ref WebFunction, ""]
      Events:
        Routes:
          Type: Api
          Properties: {RestApiId: !Ref Gateway, Path: "/{proxy+}", Method: any}
        Console:
          Type: Api
          Properties: {RestApiId: !Ref Gateway, Path: /, Method: get, Auth: {Authorizer: NONE}}
        Schema:
          Type: Api
          Properties: {RestApiId: !Ref Gateway, Path: /openapi.json, Method: get, Auth: {Authorizer: NONE}}

  AuthorizerFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-authorizer
      Handler: functions.authorizer.handler.handler
      Role: !GetAtt Roles.Outputs.Authorizer
      Timeout: 10
      MemorySize: 512

  AgentFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-agent
      Handler: functions.agent.handler.handler
      Role: !GetAtt Roles.Outputs.Agent
      Timeout: 900
      Layers: [!Ref ModelLayer]
      Environment:
        Variables:
          SAC_SANDBOX: !Ref SandboxFunction
          SAC_STATE_MACHINE: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${AWS::StackName}-runs
          SAC_MAP_CONCURRENCY: !Ref MapConcurrency
          SAC_MODEL: !Ref Model
          SAC_MODEL_PROVIDER: !Ref ModelProvider
          SAC_MODEL_API: !Ref ModelApi
          SAC_MODEL_EFFORT: !Ref ModelEffort
          SAC_MODEL_TIMEOUT: !Ref ModelTimeout
          SAC_MODEL_SECRET: !If [HasModelKey, !Ref ModelKey, ""]
          SAC_MODEL_URL: !Ref ModelBaseUrl
          SAC_READER_MODEL: !Ref ReaderModel
          SAC_READER_PROVIDER: !Ref ReaderProvider
          SAC_READER_API: !Ref ReaderApi
          SAC_READER_EFFORT: !Ref ReaderEffort
          SAC_READER_SECRET: !If [HasReaderKey, !Ref ReaderKey, ""]
          SAC_READER_URL: !Ref ReaderBaseUrl
          SAC_MAX_TOKENS: !Ref MaxTokens
          SAC_MAX_STEPS: !Ref MaxSteps
          SAC_MAX_SECONDS: !Ref MaxSeconds
          SAC_MAX_SEARCHES: !Ref MaxSearches
          SAC_MAX_FETCHES: !Ref MaxFetches
          SAC_WEB: !Ref Web
          SAC_WEB_FUNCTION: !If [HasWeb, !Ref WebFunction, ""]

  MergeFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-merge
      Handler: functions.merge.handler.handler
      Role: !GetAtt Roles.Outputs.Merge
      Timeout: 300
      Environment:
        Variables:
          SAC_SANDBOX: !Ref SandboxFunction

  SandboxFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-sandbox
      Handler: functions.sandbox.handler.handler
      Role: !GetAtt Roles.Outputs.Sandbox
      Timeout: 300
      MemorySize: 3008 # the most that a new account allows
      Layers: [!Ref SearchLayer, !Ref MontyLayer, !If [HasSemantic, !Ref SemanticLayer, !Ref AWS::NoValue]]
      VpcConfig:
        SubnetIds: !Split [",", !GetAtt Network.Outputs.SubnetIds]
        SecurityGroupIds: [!GetAtt Network.Outputs.SecurityGroup]
      Environment:
        Variables:
          MONTY_BIN: /opt/python/bin/monty
          SAC_INDEX_URL: !Sub https://${Network.Outputs.DomainEndpoint}
          SAC_INDEX_AUTH: sigv4
          SAC_INDEX_PREFIX: !Ref IndexPrefix
          SAC_RERANKER: !Ref Reranker
      # Lambda takes an idle function's network away, and its calls then fail for minutes.
      Events:
        Wake: {Type: Schedule, Properties: {Schedule: rate(3 days), Input: '{"method": "wake", "arguments": "gA=="}'}}

  IndexerFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-indexer
      Handler: functions.indexer.handler.handler
      Role: !GetAtt Roles.Outputs.Indexer
      Timeout: 600
      Layers: [!Ref SearchLayer, !If [HasSemantic, !Ref SemanticLayer, !Ref AWS::NoValue]]
      VpcConfig:
        SubnetIds: !Split [",", !GetAtt Network.Outputs.SubnetIds]
        SecurityGroupIds: [!GetAtt Network.Outputs.SecurityGroup]
      Environment:
        Variables:
          SAC_INDEX_URL: !Sub https://${Network.Outputs.DomainEndpoint}
          SAC_INDEX_AUTH: sigv4
          SAC_INDEX_PREFIX: !Ref IndexPrefix
      Events:
        Wake: {Type: Schedule, Properties: {Schedule: rate(3 days), Input: '{"method": "wake", "arguments": "gA=="}'}}

  # It is outside the VPC, so it has the internet and no way to the index.
  WebFunction:
    Type: AWS::Serverless::Function
    Condition: HasWeb
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-web
      Handler: functions.web.handler.handler
      Role: !GetAtt Roles.Outputs.Web
      Timeout: 600
      Layers: [!Ref ReadersLayer, !Ref WebLayer]
      Environment:
        Variables:
          SAC_WEB: !Ref Web
          SAC_WEB_SECRET: !If [HasWebKey, !Ref WebKey, ""]
          SAC_WEB_URL: !Ref WebUrl
          SAC_WEB_DOMAINS: !Ref WebDomains
          SAC_WEB_ALLOW: !Ref WebAllow
          SAC_WEB_GATEWAY: !Ref WebGateway

  IngestFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-ingest
      Handler: functions.ingest.handler.handler
      Role: !GetAtt Roles.Outputs.Ingest
      Timeout: 900
      MemorySize: 2048
      EphemeralStorage: {Size: 2048}
      Layers: [!Ref ReadersLayer]
      Environment:
        Variables:
          SAC_INDEXER: !Ref IndexerFunction
      Events:
        Files:
          Type: SQS
          Properties:
            Queue: !GetAtt Storage.Outputs.Queue
            BatchSize: 1
            ScalingConfig: {MaximumConcurrency: 2} # a large drop leaves slots for questions

  Runs:
    Type: AWS::Serverless::StateMachine
    Properties:
      Name: !Sub ${AWS::StackName}-runs
      Role: !GetAtt Roles.Outputs.Runs
      DefinitionUri: infra/runs.asl.json
      DefinitionSubstitutions:
        Partition: !Ref AWS::Partition
        Agent: !GetAtt AgentFunction.Arn
        Merge: !GetAtt MergeFunction.Arn

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile}
    Properties: {LayerName: !Sub "${AWS::StackName}-core", ContentUri: infra/artifacts, CompatibleRuntimes: [python3.13], RetentionPolicy: Delete}
  ModelLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile}
    Properties: {LayerName: !Sub "${AWS::StackName}-model", ContentUri: infra/artifacts, CompatibleRuntimes: [python3.13], RetentionPolicy: Delete}
  ApiLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile}
    Properties: {LayerName: !Sub "${AWS::StackName}-api", ContentUri: infra/artifacts, CompatibleRuntimes: [python3.13], RetentionPolicy: Delete}
  SearchLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile}
    Properties: {LayerName: !Sub "${AWS::StackName}-search", ContentUri: infra/artifacts, CompatibleRuntimes: [python3.13], RetentionPolicy: Delete}
  MontyLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile}
    Properties: {LayerName: !Sub "${AWS::StackName}-monty", ContentUri: infra/artifacts, CompatibleRuntimes: [python3.13], RetentionPolicy: Delete}
  ReadersLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile}
    Properties: {LayerName: !Sub "${AWS::StackName}-readers", ContentUri: infra/artifacts, CompatibleRuntimes: [python3.13], RetentionPolicy: Delete}
  WebLayer:
    Type: AWS::Serverless::LayerVersion
    Condition: HasWeb
    Metadata: {BuildMethod: makefile}
    Properties: {LayerName: !Sub "${AWS::StackName}-web", ContentUri: infra/artifacts, CompatibleRuntimes: [python3.13], RetentionPolicy: Delete}
  SemanticLayer:
    Type: AWS::Serverless::LayerVersion
    Condition: HasSemantic
    Metadata: {BuildMethod: makefile}
    Properties: {LayerName: !Sub "${AWS::StackName}-semantic", ContentUri: infra/artifacts, CompatibleRuntimes: [python3.13], RetentionPolicy: Delete}

  ModelKey:
    Type: AWS::SecretsManager::Secret
    Condition: HasModelKey
    Properties: {Description: The model's API key, SecretString: !Ref ModelApiKey}

  ReaderKey:
    Type: AWS::SecretsManager::Secret
    Condition: HasReaderKey
    Properties: {Description: The reader's API key, SecretString: !Ref ReaderApiKey}

  WebKey:
    Type: AWS::SecretsManager::Secret
    Condition: HasWebKey
    Properties: {Description: The web search provider's API key, SecretString: !Ref WebApiKey}

  Logs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogDays}

Outputs:
  Url:
    Description: The value for SAC_API_URL
    Value: !Sub https://${Gateway}.execute-api.${AWS::Region}.${AWS::URLSuffix}/prod
  FirstKey:
    Description: How to get the value for SAC_API_KEY
    Value: !Sub AWS_REGION=${AWS::Region} make key STACK=${AWS::StackName}
  Bucket:
    Description: Files put under drop/COLLECTION/ are indexed
    Value: !GetAtt Storage.Outputs.Bucket
  Logs:
    Description: The log group of every function
    Value: !Ref Logs
  IndexRoles:
    Description: The reader and the writer, for the access policy of your own domain
    Value: !Sub ${Roles.Outputs.Sandbox} ${Roles.Outputs.Indexer}
