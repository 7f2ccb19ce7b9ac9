"""An agent whose tool reads the tables in one folder. Its model must be able to call tools.

python examples/agent.py openai:gpt-5.4-mini examples "Which region took most in 2025?"
"""

import sys

from langchain.agents import create_agent

from tablereason import TableReasoner

model, folder, request = sys.argv[1:]
agent = create_agent(model, tools=[TableReasoner(model).as_tool(folder)])
print(agent.invoke({"messages": [("user", request)]})["messages"][-1].text)
