AWSTemplateFormatVersion: "2010-09-09"
Description: What each function may do. The local stack enforces it.

Parameters:
  Stack: {Type: String} # its name; the next six are ARNs
  Bucket: {Type: String}
  Domain: {Type: String}
  Logs: {Type: String}
  Queue: {Type: String}
  ModelKey: {Type: String} # empty for Bedrock
  ReaderKey: {Type: String} # empty unless the reader has a key of its own
  ReaderProvider: {Type: String}
  Web: {Type: String} # the provider, or empty
  WebKey: {Type: String} # empty if there is none
  Semantic: {Type: String}
  IndexPrefix: {Type: String}
  AttachedIndexes: {Type: String}

Conditions:
  UsesBedrock: !Or [!Equals [!Ref ModelKey, ""], !Equals [!Ref ReaderProvider, bedrock]]
  HasModelKey: !Not [!Equals [!Ref ModelKey, ""]]
  HasReaderKey: !Not [!Equals [!Ref ReaderKey, ""]]
  HasWeb: !Not [!Equals [!Ref Web, ""]]
  HasWebKey: !Not [!Equals [!Ref WebKey, ""]]
  HasSemantic: !Equals [!Ref Semantic, "true"]
  HasAttached: !Not [!Equals [!Ref AttachedIndexes, ""]]

# Whoever reads objects may also list the bucket: otherwise S3 answers 403 for a missing one.
Resources:
  # Every function.
  WritesLogs:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [logs:CreateLogStream, logs:PutLogEvents]
            Resource: !Ref Logs

  # The api, agent and merge functions.
  HoldsRuns:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !Ref Bucket
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
            Resource: [!Sub "${Bucket}/runs/*", !Sub "${Bucket}/readings/*", !Sub "${Bucket}/transit/*"]
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject]
            Resource: [!Sub "${Bucket}/quota/*", !Sub "${Bucket}/baselines/*"]
          - Effect: Allow
            Action: s3:DeleteObject
            Resource: !Sub "${Bucket}/baselines/*-marks/*"
          - Effect: Allow
            Action: s3:PutObject
            Resource: !Sub "${Bucket}/audit/*"
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${Stack}-sandbox"

  # The api and agent functions.
  AdvancesRuns:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [states:StartExecution, states:DescribeExecution]
            Resource:
              - !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:stateMachine:${Stack}-runs"
              - !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${Stack}-runs:*"
          - !If
            - UsesBedrock
            - Effect: Allow
              Action: bedrock:InvokeModel # which covers Converse, and OpenAI's APIs
              Resource:
                # A profile sends a call on to another region, and a global one names none.
                - !Sub "arn:${AWS::Partition}:bedrock:*::foundation-model/*"
                - !Sub "arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/*"
                - !Sub "arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:application-inference-profile/*"
                - !Sub "arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:provisioned-model/*"
                - !Sub "arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:project/default"
            - !Ref AWS::NoValue
          - !If
            - HasModelKey
            - Effect: Allow
              Action: secretsmanager:GetSecretValue
              Resource: !Ref ModelKey
            - !Ref AWS::NoValue
          - !If
            - HasReaderKey
            - Effect: Allow
              Action: secretsmanager:GetSecretValue
              Resource: !Ref ReaderKey
            - !Ref AWS::NoValue

  # The sandbox and indexer functions. A domain checks only a request's method and path.
  ReadsIndex:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: es:ESHttpPost
            Resource: !Sub "${Domain}/${IndexPrefix}*/_msearch"
          - !If
            - HasAttached
            - Effect: Allow
              Action: es:ESHttpPost
              Resource: !Sub "${Domain}/${AttachedIndexes}/_msearch"
            - !Ref AWS::NoValue
          - !If
            - HasAttached
            - Effect: Allow
              Action: es:ESHttpGet
              Resource: !Sub "${Domain}/${AttachedIndexes}/_search"
            - !Ref AWS::NoValue
          - !If
            - HasAttached
            - Effect: Allow
              Action: [es:ESHttpPost, es:ESHttpDelete]
              Resource: !Sub "${Domain}/_search/scroll"
            - !Ref AWS::NoValue
          - !If
            - HasSemantic
            - Effect: Allow
              Action: s3:GetObject
              Resource: !Sub "${Bucket}/models/*"
            - !Ref AWS::NoValue
          # Lambda needs these to join the VPC. The Deny keeps them from the functions' own code.
          - Effect: Allow
            Action:
              - ec2:AssignPrivateIpAddresses
              - ec2:CreateNetworkInterface
              - ec2:DeleteNetworkInterface
              - ec2:DescribeNetworkInterfaces
              - ec2:DescribeSubnets
              - ec2:UnassignPrivateIpAddresses
            Resource: "*"
          - Effect: Deny
            Action: ec2:*
            Resource: "*"
            Condition:
              ArnLike:
                lambda:SourceFunctionArn: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${Stack}-*"

  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref WritesLogs, !Ref HoldsRuns, !Ref AdvancesRuns]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject]
                Resource: [!Sub "${Bucket}/keys/*", !Sub "${Bucket}/receipts/*"]
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: [!Sub "${Bucket}/listing/*", !Sub "${Bucket}/programs/*", !Sub "${Bucket}/files/*", !Sub "${Bucket}/verdicts/*"]
              - Effect: Allow
                Action: [s3:GetObject, s3:DeleteObject]
                Resource: [!Sub "${Bucket}/originals/*", !Sub "${Bucket}/baselines/*"]
              - Effect: Allow
                Action: s3:GetObject
                Resource: [!Sub "${Bucket}/audit/*", !Sub "${Bucket}/uploads/*"]
              # A presigned URL carries its signer's rights.
              - Effect: Allow
                Action: s3:PutObject
                Resource: [!Sub "${Bucket}/uploads/*", !Sub "${Bucket}/models/*"]
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${Stack}-indexer"
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${Stack}-ingest"

  AuthorizerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref WritesLogs]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !Ref Bucket
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub "${Bucket}/keys/*"

  AgentRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref WritesLogs, !Ref HoldsRuns, !Ref AdvancesRuns]
      Policies: !If
        - HasWeb
        - - PolicyName: own
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - Effect: Allow
                  Action: lambda:InvokeFunction
                  Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${Stack}-web"
        - !Ref AWS::NoValue

  # It parses what strangers send, so it has no right to the bucket, the index or another function.
  WebRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref WritesLogs]
      Policies: !If
        - HasWebKey
        - - PolicyName: own
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - Effect: Allow
                  Action: secretsmanager:GetSecretValue
                  Resource: !Ref WebKey
        - !Ref AWS::NoValue

  MergeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref WritesLogs, !Ref HoldsRuns]

  SandboxRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref WritesLogs, !Ref ReadsIndex]

  IndexerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref WritesLogs, !Ref ReadsIndex]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [es:ESHttpPut, es:ESHttpDelete]
                Resource: !Sub "${Domain}/${IndexPrefix}*"
              - Effect: Allow
                Action: es:ESHttpPost
                Resource:
                  - !Sub "${Domain}/${IndexPrefix}*/_bulk"
                  - !Sub "${Domain}/${IndexPrefix}*/_mget"
                  - !Sub "${Domain}/${IndexPrefix}*/_refresh"
              - !If
                - HasAttached
                - Effect: Allow
                  Action: es:ESHttpGet
                  Resource: !Sub "${Domain}/${AttachedIndexes}/_field_caps"
                - !Ref AWS::NoValue
              - !If
                - HasAttached
                - Effect: Allow
                  Action: es:ESHttpPost
                  Resource: !Sub "${Domain}/_render/template"
                - !Ref AWS::NoValue

  IngestRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref WritesLogs]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !Ref Bucket
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub "${Bucket}/drop/*"
              - Effect: Allow
                Action: [s3:GetObject, s3:DeleteObject]
                Resource: !Sub "${Bucket}/uploads/*"
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: [!Sub "${Bucket}/files/*", !Sub "${Bucket}/originals/*", !Sub "${Bucket}/receipts/*", !Sub "${Bucket}/transit/*"]
              - Effect: Allow # to take out what was read of a deleted document
                Action: [s3:GetObject, s3:PutObject]
                Resource: !Sub "${Bucket}/readings/*"
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${Stack}-indexer"
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: !Ref Queue

  RunsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: states.amazonaws.com}}]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource:
                  - !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${Stack}-agent"
                  - !Sub "arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${Stack}-merge"

Outputs:
  Api: {Value: !GetAtt ApiRole.Arn}
  Authorizer: {Value: !GetAtt AuthorizerRole.Arn}
  Agent: {Value: !GetAtt AgentRole.Arn}
  Merge: {Value: !GetAtt MergeRole.Arn}
  Sandbox: {Value: !GetAtt SandboxRole.Arn}
  Indexer: {Value: !GetAtt IndexerRole.Arn}
  Ingest: {Value: !GetAtt IngestRole.Arn}
  Web: {Value: !GetAtt WebRole.Arn}
  Runs: {Value: !GetAtt RunsRole.Arn}
