from pydantic import Field

from lookalike.schemas.base import Answer


class DescriptorInfo(Answer):
    name: str
    version: str = Field(description="For an own model, a hash of its files")
    width: int = Field(description="The number of values in a vector")
    reads_text: bool = Field(description="Whether it can search by words")
    own: bool = Field(description="Added by the owner, not built in")
    warning: str | None = Field(description="What looked wrong when it was added")


class DescriptorList(Answer):
    descriptors: list[DescriptorInfo]
